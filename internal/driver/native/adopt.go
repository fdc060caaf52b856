package native

import (
	"context"
	"fmt"
	"slices"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operv1 "github.com/openshift/api/operator/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/kube/apply"
	"github.com/cnoctl/cnoctl/internal/kube/workload"
	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/migrations"
)

// Stock's pods differ from ours in every template, yet do the same job. So a takeover
// adopts stock's objects as they are, noting the digest of what we would have applied.
// Each is replaced only when that digest changes, which would restart its pods anyway.

// Action is what a takeover does to an object.
type Action string

// The actions of a takeover.
const (
	Adopt   Action = "adopt"
	Create  Action = "create"
	Update  Action = "update"
	Restart Action = "update and restart"
	Delete  Action = "delete"
)

// Move is one object's part in a takeover.
type Move struct {
	Action Action
	Object string

	live, wanted *unstructured.Unstructured
}

// actionFor decides what becomes of one object that we render.
func actionFor(live, wanted *unstructured.Unstructured) Action {
	key := apply.RefOf(wanted)
	switch {
	case live == nil:
		return Create
	// Nodes boot from these, and stock may have died between recording an MTU and writing it.
	case key.Kind == "ConfigMap" && (key.Name == names.OVNConfig || key.Name == sdnMigrationConfig):
		return Update
	case workload.Is(wanted) && runsOtherSettings(live, wanted):
		return Restart
	}
	return Adopt
}

// runsOtherSettings compares the annotations in which both operators note what a workload was rendered for.
func runsOtherSettings(live, wanted *unstructured.Unstructured) bool {
	for _, key := range []string{
		names.VersionAnnotation, names.IPsecEnabledAnnotation, names.IPFamilyModeAnnotation,
		names.ClusterNetworkCIDRAnnotation, names.HybridOverlayAnnotation,
	} {
		have, present := live.GetAnnotations()[key]
		// Older releases lack some of these. Only IPsec's means something by its absence: that IPsec is off.
		known := present || key == names.IPsecEnabledAnnotation
		if known && have != wanted.GetAnnotations()[key] {
			return true
		}
	}
	return false
}

// partOfTakeover is false for an object that is ours already, or that an ordinary pass would leave alone.
func partOfTakeover(live, wanted *unstructured.Unstructured) bool {
	if live == nil {
		mayStayAbsent := apply.Annotated(wanted, names.CreateWaitAnnotation) ||
			apply.Annotated(wanted, names.IgnoreErrorsAnnotation)
		return !mayStayAbsent
	}
	appliedByUs := apply.HashOf(live) != ""
	return !appliedByUs && wanted.GetKind() != apply.CRDKind
}

const sdnMigrationConfig = "sdn-config-mtu-migration"

// Takeover lists what taking the applied spec over from stock does. It writes nothing.
func (d *Driver) Takeover(ctx context.Context) ([]Move, error) {
	objects, err := d.objects(ctx, d.view.Records.Applied)
	if err != nil {
		return nil, err
	}
	var moves []Move
	for _, wanted := range objects {
		live, err := d.readUncached(ctx, wanted.GroupVersionKind(), client.ObjectKeyFromObject(wanted))
		if err != nil {
			return nil, err
		}
		if !partOfTakeover(live, wanted) {
			continue
		}
		move := Move{Action: actionFor(live, wanted), Object: apply.RefOf(wanted).String(), live: live, wanted: wanted}
		moves = append(moves, move)
	}
	leftovers, err := d.ipsecLeftovers(ctx, objects)
	return append(moves, leftovers...), err
}

// ipsecLeftovers are what stock removes only some passes after a change of IPsec mode.
// Our own label has them pruned, once the nodes have rolled out and stillNeeded allows.
func (d *Driver) ipsecLeftovers(ctx context.Context, rendered []*unstructured.Unstructured) (moves []Move, err error) {
	for _, leftover := range []struct {
		apply.Ref
		note string
	}{
		{containerizedIPsec(), "once no host needs it"},
		{apply.AppsRef("DaemonSet", names.OVNNamespace, names.IPsecHost), "once no node encrypts"},
		{machineConfigRef(names.IPsecMasterMachineConfig), "reboots the masters"},
		{machineConfigRef(names.IPsecWorkerMachineConfig), "reboots the workers"},
	} {
		if slices.ContainsFunc(rendered, func(obj *unstructured.Unstructured) bool { return apply.RefOf(obj) == leftover.Ref }) {
			continue
		}
		live, err := d.readUncached(ctx, leftover.WithVersion("v1"), leftover.ObjectKey)
		if err != nil {
			return nil, err
		}
		// An administrator's own MachineConfig may have the same name.
		if live != nil && (workload.Is(live) || ownedByStock(live)) {
			described := fmt.Sprintf("%s (%s)", leftover.Ref, leftover.note)
			moves = append(moves, Move{Action: Delete, Object: described, live: live, wanted: live})
		}
	}
	return moves, nil
}

func ownedByStock(obj *unstructured.Unstructured) bool {
	owner := metav1.GetControllerOfNoCopy(obj)
	ownedByNetwork := owner != nil && owner.APIVersion == operv1.GroupVersion.String() && owner.Kind == "Network"
	return ownedByNetwork && !apply.Annotated(obj, names.UserIPsecAnnotation)
}

// readUncached returns an object, or nil. It starts no watch, and sees objects that lack our label.
func (d *Driver) readUncached(
	ctx context.Context, kind schema.GroupVersionKind, key client.ObjectKey,
) (*unstructured.Unstructured, error) {
	live := &unstructured.Unstructured{}
	live.SetGroupVersionKind(kind)
	err := d.renderer.Cluster.Live.Get(ctx, key, live)
	if kube.Absent(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", apply.Ref{GroupKind: kind.GroupKind(), ObjectKey: key}, err)
	}
	return live, nil
}

// Inherit adopts stock's objects if stock wrote the applied spec last. It must run
// before any workflow, or that workflow's changes would be adopted instead of applied.
func (d *Driver) Inherit(ctx context.Context) error {
	records := d.view.Records
	if records.Applied == nil || !records.Inherited() {
		return nil
	}
	moves, err := d.Takeover(ctx)
	if err != nil {
		return err
	}
	for _, move := range slices.DeleteFunc(moves, func(m Move) bool { return m.live == nil }) {
		asHash := ""
		if move.Action == Adopt {
			asHash = apply.HashOf(move.wanted)
		}
		if err := d.renderer.applier.Adopt(ctx, move.live, asHash); err != nil {
			return fmt.Errorf("adopting %s: %w", move.Object, err)
		}
	}
	d.facts = nil // the workloads have changed hands since they were read
	return records.SetApplied(ctx, config.Recorded(records.Applied))
}

func machineConfigRef(name string) apply.Ref {
	kind := schema.GroupKind{Group: mcfgv1.GroupName, Kind: "MachineConfig"}
	return apply.Ref{GroupKind: kind, ObjectKey: client.ObjectKey{Name: name}}
}

func containerizedIPsec() apply.Ref {
	return apply.AppsRef("DaemonSet", names.OVNNamespace, names.IPsecContainerized)
}

// stillNeeded spares stock's containerized IPsec daemon while it serves hosts that lack IPsec support.
func (d *Driver) stillNeeded(ctx context.Context, key apply.Ref) (bool, error) {
	if key != containerizedIPsec() || config.IPsecMode(d.view.Records.Applied) != operv1.IPsecModeFull {
		return false, nil
	}
	machines, err := d.renderer.Cluster.Machines(ctx)
	if err != nil {
		return true, err
	}
	return !machines.Reached(migrations.Machines{IPsec: migrations.HostSupportPresent}, mco.Wait{}).Done, nil
}
