package stock

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operv1 "github.com/openshift/api/operator/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/phases"
)

// unitsOnly is as much of an Ignition config as stock's IPsec MachineConfigs use.
type unitsOnly struct {
	Ignition struct {
		Version string `json:"version"`
	} `json:"ignition"`
	Systemd struct {
		Units []unit `json:"units"`
	} `json:"systemd"`
}

type unit struct {
	Name     string `json:"name"`
	Enabled  bool   `json:"enabled"`
	Contents string `json:"contents"`
}

// supportToPutBack is not nil if a way back must make stock's IPsec MachineConfigs itself. Stock makes none until
// the paused masters have run, and that would give them the very change that is being aborted.
func (d *Driver) supportToPutBack(ctx context.Context, t phases.Task, behind lag) (*mcfgv1.MachineConfigSpec, error) {
	heldByOwnPause := behind.blocked != nil
	if !t.Workflow.Aborting() || !heldByOwnPause {
		return nil, nil
	}
	pool, err := kube.Find[mcfgv1.MachineConfigPool](ctx, d.cluster.Live, "", "master")
	if pool == nil || pool.Status.Configuration.Name == "" {
		return nil, err
	}
	running, err := kube.Find[mcfgv1.MachineConfig](ctx, d.cluster.Live, "", pool.Status.Configuration.Name)
	if running == nil {
		return nil, err
	}
	return hostSupportIn(running)
}

// hostSupportIn returns stock's IPsec share of a rendered config; nil if it has none.
// With the very same unit the MCO renders that config again, so a node that still runs it does not reboot.
func hostSupportIn(rendered *mcfgv1.MachineConfig) (*mcfgv1.MachineConfigSpec, error) {
	if !slices.Contains(rendered.Spec.Extensions, names.IPsecExtension) {
		return nil, nil
	}
	var config unitsOnly
	if err := json.Unmarshal(rendered.Spec.Config.Raw, &config); err != nil {
		return nil, fmt.Errorf("reading MachineConfig %s: %w", rendered.Name, err)
	}
	config.Ignition.Version = "3.2.0"
	config.Systemd.Units = slices.DeleteFunc(config.Systemd.Units, func(u unit) bool { return u.Name != names.IPsecUnit })
	if len(config.Systemd.Units) == 0 {
		return nil, nil
	}
	support := &mcfgv1.MachineConfigSpec{Extensions: []string{names.IPsecExtension}}
	var err error
	support.Config.Raw, err = json.Marshal(config)
	return support, err
}

// putBack creates both MachineConfigs with stock's owner, by which it knows them and takes them over, however busy the MCO is.
func (d *Driver) putBack(ctx context.Context, support mcfgv1.MachineConfigSpec) error {
	owner := metav1.OwnerReference{
		APIVersion: operv1.GroupVersion.String(), Kind: "Network", Name: names.Singleton, UID: d.view.Operator.UID, Controller: ptr.To(true),
	}
	// The masters' goes last, since it ends the state in which a runner that has crashed would come here again.
	for _, wanted := range []struct{ role, name string }{
		{"worker", names.IPsecWorkerMachineConfig}, {"master", names.IPsecMasterMachineConfig},
	} {
		config := &mcfgv1.MachineConfig{Spec: *support.DeepCopy(), ObjectMeta: metav1.ObjectMeta{
			Name: wanted.name, Labels: map[string]string{mcfgv1.MachineConfigRoleLabelKey: wanted.role},
			OwnerReferences: []metav1.OwnerReference{owner},
		}}
		if err := d.cluster.Live.Create(ctx, config); client.IgnoreAlreadyExists(err) != nil {
			return fmt.Errorf("putting MachineConfig %s back: %w", wanted.name, err)
		}
	}
	return nil
}
