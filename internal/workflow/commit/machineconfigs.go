package commit

import (
	"encoding/json"
	"maps"
	"slices"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/cnoctl/cnoctl/internal/mco/machines"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/migrations"
)

// machineConfigsAfter returns the MachineConfigs for the hosts' MTU as the workflow left them.
// Those for IPsec are the network operator's, and do not belong in Git.
func machineConfigsAfter(w *store.Workflow) (objects Objects, err error) {
	lastSetting := map[string]migrations.HostConfig{}
	for _, step := range stepsTaken(w) {
		if step.Hosts != nil {
			for _, role := range step.Hosts.Roles {
				lastSetting[role] = *step.Hosts
			}
		}
	}
	for _, role := range slices.Sorted(maps.Keys(lastSetting)) {
		object, err := machineConfigOf(role, lastSetting[role])
		if err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
	return objects, nil
}

// stepsTaken lists the steps that an ended workflow went through, forward and back.
func stepsTaken(w *store.Workflow) []migrations.Step {
	if !w.Aborting() {
		return w.Plan.Steps
	}
	taken := w.Abort.Step
	if !w.Abort.Phase.StepTookEffect() {
		taken--
	}
	forward := w.Abort.Plan.Steps
	return slices.Concat(forward[:min(max(taken, 0), len(forward))], w.Plan.Steps)
}

func machineConfigOf(role string, hosts migrations.HostConfig) (Object, error) {
	file := manifest{
		APIVersion: mcfgv1.GroupVersion.String(), Kind: "MachineConfig", Metadata: metadata{Name: names.HostMTUMachineConfig(role)},
	}
	stays, err := machines.HostMachineConfig(role, hosts)
	if err != nil {
		return Object{}, err
	}
	if stays == nil {
		return file.to(Delete)
	}
	file.Metadata.Labels, file.Metadata.Annotations = stays.Labels, stays.Annotations
	file.Spec, err = json.Marshal(struct {
		Config runtime.RawExtension `json:"config"`
	}{stays.Spec.Config})
	if err != nil {
		return Object{}, err
	}
	return file.to(Add)
}
