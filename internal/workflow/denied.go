package workflow

import (
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/phases"
)

// stepRefused keeps the place of a workflow that is partly in effect, for a person to decide.
func stepRefused(why string) phases.Result {
	return phases.Result{Message: "the fault to be put right", Blocked: &machine.Mark{
		Cause: names.CauseStepRefused, Message: why, Next: "put the fault right, then run: cnoctl resume",
	}}
}

func describeDenial(denial error) string { return "the API server refused a write: " + denial.Error() }

// AfterFailedEdit is a driver's answer to an edit of the user's spec that failed. A denial is final, and other errors are retried.
func AfterFailedEdit(view *cluster.View, t phases.Task, err error) (phases.Result, error) {
	switch {
	case !cluster.Denied(err):
		return phases.Result{}, err
	case PartlyStored(view, t):
		return stepRefused(describeDenial(err)), nil
	}
	return phases.Result{Failed: true, Message: describeDenial(err)}, nil
}

// PartlyStored reports whether a step may have made the writes that precede its edit of the operator
// config: its MachineConfigs, and its part of the cluster config. The MCO acts on both by itself.
func PartlyStored(view *cluster.View, t phases.Task) bool {
	if t.Step().Hosts != nil && t.Workflow.Phase == machine.Rendering {
		return true
	}
	return EditsClusterConfig(view, t) && equality.Semantic.DeepEqual(&view.Config.Spec, config.WithPools(&view.Config.Spec, t.Step().Spec))
}

// EditsClusterConfig reports whether a step changes a field that the cluster config owns.
func EditsClusterConfig(view *cluster.View, t phases.Task) bool {
	if view.Config == nil || t.Before() == nil {
		return false
	}
	stored := &view.Config.Spec
	return !equality.Semantic.DeepEqual(config.WithPools(stored, t.Before()), config.WithPools(stored, t.Step().Spec))
}

// deniedWrite marks the denial of a write to the machines, as opposed to that of a read.
type deniedWrite struct{ error }

func markDenial(err error) error {
	if cluster.Denied(err) {
		return deniedWrite{err}
	}
	return err
}
