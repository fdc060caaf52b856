package addons

import (
	"cmp"
	"errors"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/cnoctl/cnoctl/internal/addons/api"
	"github.com/cnoctl/cnoctl/migrations"
)

// ErrNoWayBack is the answer to aborting an upgrade.
var ErrNoWayBack = errors.New("the images are the operator's, so it would roll them out again; " +
	"run the operator with the earlier images, or remove the failing add-on from the spec")

// WayBack is the abort of a workflow.
type WayBack struct {
	// Plan leads from what is applied to the spec that the workflow started from. It always has a step.
	Plan Plan
	// Spec is how the NetworkAddonsConfig must read, so that the operator's own plan has the same goal. Nil deletes it.
	Spec *api.Spec
	// Written is set if the object reads so already.
	Written bool
}

// Back plans the abort of the view's running workflow. The earlier spec has been
// applied before, so it is not judged again. The images stay the operator's present ones.
func Back(v *View, on Platform) (WayBack, error) {
	w, applied := v.Records.Running(), v.Applied()
	if w.Plan.Kind == Upgrade {
		return WayBack{}, ErrNoWayBack
	}
	var back WayBack
	plan := Plan{Kind: migrations.Abort, From: applied.Spec, To: State{Release: w.Plan.To.Release, MACRange: applied.MACRange}}
	if earlier := w.Plan.From; earlier != nil {
		back.Spec = restored(earlier, cmp.Or(v.Spec, &api.Spec{}), applied)
		plan.To.Spec = api.Defaulted(back.Spec, applied.Spec, applied.MACRange)
		plan.To.MACRange = *cmp.Or(plan.To.Spec.KubeMacPool, &applied.MACRange)
	}
	for _, warning := range api.RangeWarning(&applied.MACRange, &plan.To.MACRange) {
		plan.Warnings = append(plan.Warnings, warning.String())
	}
	plan, err := described(plan, applied, on)
	if err != nil {
		return WayBack{}, err
	}
	if kindOf(applied, plan.To) == "" {
		plan.Summary = "Take the edit back; nothing of it has taken effect"
	}
	back.Written = v.HasSpec(back.Spec)
	switch {
	case back.Written:
	case back.Spec == nil:
		plan.Warnings = append(plan.Warnings, "the "+api.Kind+" is deleted, since there was none before")
	case SpecRevision(v.Object) != w.Basis:
		plan.Warnings = append(plan.Warnings,
			"the "+api.Kind+" has been edited since the workflow began, and that edit is undone too")
	}
	back.Plan = plan
	return back, nil
}

// restored returns the user's spec with the earlier, defaulted one put back. It keeps the add-ons that this
// operator does not deploy, and spells out no default that the user leaves out and that would come back by itself.
func restored(earlier, written *api.Spec, applied State) *api.Spec {
	spec := *written
	spec.Multus, spec.LinuxBridge, spec.OVS, spec.NMState = earlier.Multus, earlier.LinuxBridge, earlier.OVS, earlier.NMState
	spec.PlacementConfiguration, spec.TLSSecurityProfile = earlier.PlacementConfiguration, earlier.TLSSecurityProfile
	if earlier.KubeMacPool == nil {
		spec.KubeMacPool = nil
	} else {
		spec.KubeMacPool = cmp.Or(written.KubeMacPool, &api.KubeMacPool{})
	}
	defaulted := api.Defaulted(&spec, applied.Spec, applied.MACRange)
	if !equality.Semantic.DeepEqual(defaulted.KubeMacPool, earlier.KubeMacPool) {
		spec.KubeMacPool = earlier.KubeMacPool
	}
	if defaulted.ImagePullPolicy != earlier.ImagePullPolicy {
		spec.ImagePullPolicy = earlier.ImagePullPolicy
	}
	if !equality.Semantic.DeepEqual(defaulted.SelfSignConfiguration, earlier.SelfSignConfiguration) {
		spec.SelfSignConfiguration = earlier.SelfSignConfiguration
	}
	return &spec
}
