package gate

import (
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

// heldLive reports whether a live change needs the pools paused, whatever else is true: they may target its migration.
// Until the step that publishes it has taken effect, that step pauses them as any other does.
func heldLive(in Input, pool Pool) bool {
	w := in.Workflow
	if w == nil || !w.Approved {
		return false
	}
	step := w.Plan.Steps[w.Step-1]
	if step.Takes(migrations.ReleasePools) {
		// A pool without our mark may have been released just before a crash.
		unreleased := in.Step == StepWaits || in.Step == StepUntested && (pool.Marked || w.Paused != nil)
		return w.Phase == machine.Validating && unreleased
	}
	return step.Takes(migrations.HoldPools) && (!step.Quiet || w.Phase.StepTookEffect())
}

// retakesForLive reports whether to pause a pool anew although it has our mark. One that was unpaused by hand would
// reboot its nodes into the migration, and one that a lost workflow paused is this one's to release.
func retakesForLive(in Input, pool Pool) bool {
	aboutToPublish := in.Step == StepReady && in.Workflow != nil &&
		in.Workflow.Plan.Steps[in.Workflow.Step-1].Takes(migrations.HoldPools)
	return (heldLive(in, pool) || aboutToPublish) && pool.Marked && (!pool.Paused || pool.Orphaned)
}
