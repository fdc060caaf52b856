package status

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	operv1 "github.com/openshift/api/operator/v1"

	rt "github.com/cnoctl/cnoctl/internal/workflow/store/storetest"
	"github.com/cnoctl/cnoctl/machine"
)

func migration(t *testing.T, step int, phase machine.Phase) *workflow {
	return rt.At(t, rt.Spec(1354), step, phase)
}

func blocked(t *testing.T) *workflow {
	w := migration(t, 2, machine.WaitingForMachines)
	w.Wait("waiting for worker 1/3", "1", &machine.Mark{Cause: "PoolPaused", Message: "pool worker is paused", Next: "unpause it"}, rt.Now())
	return w
}

func rejected(t *testing.T) *workflow {
	w := migration(t, 1, machine.Validating)
	rt.Must(t, w.Reject("unsafe", rt.Now()))
	return w
}

func TestConditionsFollowTheWorkflow(t *testing.T) {
	unapproved := migration(t, 1, machine.Pending)
	unapproved.Approved = false
	for name, c := range map[string]struct {
		snapshot Snapshot
		holding  string
	}{
		"a new cluster":     {Snapshot{}, "Upgradeable"},
		"awaiting approval": {Snapshot{Workflow: unapproved, Available: true}, "Available Upgradeable"},
		"migrating":         {Snapshot{Workflow: migration(t, 2, machine.Finalizing), Available: true}, "Available Progressing"},
		"a plain rollout":   {Snapshot{Workflow: rt.At(t, rt.Spec(1400, rt.Debug), 1, machine.RollingOut)}, "Progressing Upgradeable"},
		"blocked":           {Snapshot{Workflow: blocked(t)}, "Progressing WorkflowBlocked"},
		"succeeded":         {Snapshot{Workflow: migration(t, 2, machine.Succeeded)}, "Upgradeable WorkflowComplete"},
		"paused by runbook": {Snapshot{Workflow: migration(t, 2, machine.Succeeded), Migrating: true}, "WorkflowComplete"},
		"repairing drift":   {Snapshot{Updating: "a DaemonSet"}, "Progressing Upgradeable"},
		"rejected":          {Snapshot{Workflow: rejected(t), Fault: &machine.Mark{Cause: "InvalidOperatorConfig"}}, "Degraded Upgradeable"},
	} {
		var holding []string
		for _, condition := range slices.Concat(OperatorConditions(c.snapshot), WorkflowConditions(c.snapshot)) {
			if condition.Status == operv1.ConditionTrue {
				holding = append(holding, condition.Type)
			}
		}
		if got := strings.Join(holding, " "); got != c.holding {
			t.Errorf("%s: %q hold, want %q", name, got, c.holding)
		}
	}
}

func TestABlockedWorkflowSaysWhereItStandsAndWhatToDo(t *testing.T) {
	want := []operv1.OperatorCondition{{
		Type: "WorkflowComplete", Status: "False", Reason: "WaitingForMachines",
		Message: "MTUMigration step 2 of 2 (Switch every node to MTU 1354): waiting for worker 1/3; pool worker is paused; next: unpause it; " +
			"a newer edit waits until this workflow ends",
	}, {Type: "WorkflowBlocked", Status: "True", Reason: "PoolPaused", Message: "pool worker is paused; next: unpause it"}}
	if diff := cmp.Diff(want, WorkflowConditions(Snapshot{Workflow: blocked(t), Queued: true})); diff != "" {
		t.Error(diff)
	}
}

func TestEventsWarnOfBadEndingsAndSkippedChecks(t *testing.T) {
	unchecked := func(step int) *workflow {
		w := migration(t, step, machine.RollingOut)
		w.Plan.Unchecked = true
		return w
	}
	for want, w := range map[string]*workflow{
		"Normal Succeeded;": migration(t, 2, machine.Succeeded), "Warning Rejected;": rejected(t),
		"Normal RollingOut;Warning SafetyCheckSkipped;": unchecked(1), "Normal RollingOut;": unchecked(2),
	} {
		got := ""
		for _, event := range Events(w) {
			got += event.Type + " " + event.Reason + ";"
		}
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
