package stock

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	operv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/kube/workload"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/phases"
)

func isOVN(spec *operv1.NetworkSpec) bool {
	return spec != nil && spec.DefaultNetwork.Type == operv1.NetworkTypeOVNKubernetes
}

// published tests the cluster config's status, which stock writes last and only after a clean pass.
func (d *Driver) published(ctx context.Context, t phases.Task) (lag, error) {
	spec := t.Step().Spec
	if isOVN(spec) {
		written, err := d.ovnConfigHasMTU(ctx, spec)
		if err != nil {
			return lag{}, err
		}
		if !written {
			return lag{message: "the network operator to write the MTU to " + names.OVNConfig}, nil
		}
	}
	if d.view.Config == nil {
		return lag{message: "the cluster config to exist"}, nil
	}
	status := d.view.Config.Status
	wanted := config.ClusterStatus(spec, *status.DeepCopy())
	if !equality.Semantic.DeepEqual(wanted, status) {
		return lag{message: "the network operator to publish the change"}, nil
	}
	return lag{}, nil
}

var mtuKeys = regexp.MustCompile(`(?m)^\s*(mtu|routable-mtu)\s*=\s*"?(\d+)"?\s*$`)

func (d *Driver) ovnConfigHasMTU(ctx context.Context, spec *operv1.NetworkSpec) (bool, error) {
	cm, err := kube.Find[corev1.ConfigMap](ctx, d.cluster.Live, names.OVNNamespace, names.OVNConfig)
	if err != nil {
		return false, err
	}
	if cm == nil {
		return false, nil
	}
	found := map[string]string{}
	for _, match := range mtuKeys.FindAllStringSubmatch(cm.Data[names.OVNConfigKey], -1) {
		found[match[1]] = match[2]
	}
	mtu, routable := strconv.Itoa(int(config.PodMTU(spec))), ""
	if m := config.MTUMigration(spec); m != nil {
		from, to := int(*m.Network.From), int(*m.Network.To)
		mtu, routable = strconv.Itoa(max(from, to)), strconv.Itoa(min(from, to))
	}
	return found["mtu"] == mtu && found["routable-mtu"] == routable, nil
}

// ipFamilies follows a stack conversion: stock rolls the control plane in one pass, and the nodes in a later one.
func (d *Driver) ipFamilies(ctx context.Context, t phases.Task) (lag, error) {
	spec := t.Step().Spec
	if !isOVN(spec) || !isOVN(t.Before()) || config.DualStack(spec) == config.DualStack(t.Before()) {
		return lag{}, nil
	}
	mode := config.IPFamilyMode(spec)
	node, err := d.daemonSet(ctx, names.OVNNode)
	if err != nil {
		return lag{}, err
	}
	converted := node != nil && node.Annotations[names.IPFamilyModeAnnotation] == mode
	if converted {
		return lag{}, nil
	}
	behind, err := d.workloadsLag(ctx, named(names.OVNControlPlane))
	if err != nil {
		return lag{}, err
	}
	if behind.exists() {
		return behind, nil
	}
	return lag{
		message: fmt.Sprintf("the network operator to make %s %s", names.OVNNode, mode),
		wake:    "the control plane is " + mode,
	}, nil
}

// rolledOut waits for the workloads, once a sync token has shown that stock has written them.
func (d *Driver) rolledOut(ctx context.Context, t phases.Task) (lag, error) {
	if !needsSyncToken(t) {
		return lag{}, nil
	}
	behind, err := d.attachmentsLag(ctx, t.Step().Spec)
	if err != nil {
		return lag{}, err
	}
	if behind.exists() {
		return behind, nil
	}
	// A new plugin's pods come up only with the reboots, which may begin once Multus knows of it.
	if t.Step().ManualReboot {
		return d.workloadsLag(ctx, func(s workload.State) bool { return s.Name == "multus" })
	}
	return d.workloadsLag(ctx, anyWorkload)
}

// attachmentsLag looks for each additional network's object, since a sync token also passes after a pass that failed.
func (d *Driver) attachmentsLag(ctx context.Context, spec *operv1.NetworkSpec) (lag, error) {
	if len(spec.AdditionalNetworks) == 0 {
		return lag{}, nil
	}
	existing, err := d.cluster.Attachments(ctx)
	if kube.Absent(err) {
		return lag{}, nil
	}
	if err != nil {
		return lag{}, err
	}
	for _, network := range spec.AdditionalNetworks {
		key := client.ObjectKey{Namespace: network.Namespace, Name: network.Name}
		if _, found := existing[key]; !found {
			return lag{message: "the network operator to create NetworkAttachmentDefinition " + key.String()}, nil
		}
	}
	return lag{}, nil
}

func anyWorkload(s workload.State) bool { return s.Critical }

func named(list ...string) func(workload.State) bool {
	return func(s workload.State) bool { return s.Namespace == names.OVNNamespace && slices.Contains(list, s.Name) }
}

func (d *Driver) workloadsLag(ctx context.Context, counts func(workload.State) bool) (lag, error) {
	states, err := d.cluster.NetworkWorkloads(ctx)
	if err != nil {
		return lag{}, err
	}
	awaited := slices.DeleteFunc(states, func(s workload.State) bool {
		return !counts(s) || s.RolledOut()
	})
	message, key := workload.Describe(awaited)
	return lag{message: message, key: key}, nil
}

func (d *Driver) daemonSet(ctx context.Context, name string) (*appsv1.DaemonSet, error) {
	return kube.Find[appsv1.DaemonSet](ctx, d.cluster.Live, names.OVNNamespace, name)
}
