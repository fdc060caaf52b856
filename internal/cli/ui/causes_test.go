package ui

import (
	"strings"
	"testing"
	"time"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	rt "github.com/cnoctl/cnoctl/internal/workflow/store/storetest"
	"github.com/cnoctl/cnoctl/machine"
)

func TestAHeldStepIsNeitherBlockedNorShownAsDone(t *testing.T) {
	st := migrating(t, 2, machine.Validating, "you to resume")
	st.Workflow.Record.Blocked = &machine.Mark{Cause: "PausedAfterStep", Message: "as was asked", Next: "cnoctl resume"}
	st.Workflow, st.Pools = control.WorkflowOf(st.Workflow.Record), st.Pools[:1]
	var out strings.Builder
	PrintStatus(&out, st, rt.Now())
	NewProgress(&out, noScreen, rt.Now).Show(st)
	NewProgress(&out, screen(200, 24), rt.Now).Show(st)
	if got := out.String(); strings.Count(got, "Paused:") != 3 || strings.Contains(got, "Blocked") || strings.Contains(got, "3/3") {
		t.Errorf("it reads:\n%s", got)
	}
}

func TestAStepsTimerStartsWithTheStep(t *testing.T) {
	wf := migrating(t, 2, machine.WaitingForMachines, "a").Workflow
	wf.Record.Timings = []machine.Timing{{Step: 1, Seconds: 7200}, {Step: 2, Seconds: 600}}
	wf.Record.PhaseSince = rt.Now().Add(130 * time.Minute)
	if got := stepSoFar(wf, wf.Record.PhaseSince.Add(5*time.Minute)); got != "15m" {
		t.Errorf("got %s, want 15m", got)
	}
}

func TestAResumedPlanMarksThePlace(t *testing.T) {
	wf := migrating(t, 2, machine.WaitingForMachines, "a").Workflow
	plan, err := PlanOf(wf.Record.Plan)
	rt.Must(t, err)
	plan.MarkPlace(wf)
	if got := plan.placeMark(1) + plan.placeMark(2) + plan.placeMark(3); got != " [done] [under way]" {
		t.Errorf("the marks are %q", got)
	}
}
