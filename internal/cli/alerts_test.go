package cli

import (
	"strings"
	"testing"

	"github.com/cnoctl/cnoctl/internal/cli/command"
	"github.com/cnoctl/cnoctl/internal/cli/control"
	rt "github.com/cnoctl/cnoctl/internal/workflow/store/storetest"
	"github.com/cnoctl/cnoctl/machine"
)

func TestStatusFiveIsGivenOnlyOnRequestAndOnlyForABlock(t *testing.T) {
	for cause, want := range map[string][2]int{
		"NodeDegraded": {0, 5}, "Interrupted": {1, 5}, "AwaitingConfirmation": {4, 5}, "PausedAfterStep": {4, 4},
	} {
		w := rt.At(t, rt.Spec(1354), 2, machine.Validating)
		w.Blocked = &machine.Mark{Cause: cause}
		for i, asked := range []bool{false, true} {
			flags, got := changeFlags{wait: true, alerts: alertFlags{exitOnBlocked: asked}}, 0
			if err := outcomeError(&control.Status{Workflow: control.WorkflowOf(w)}, &flags); err != nil {
				got = command.Classify(err).ExitCode
			}
			if got != want[i] {
				t.Errorf("%s, asked %t: status %d, want %d", cause, asked, got, want[i])
			}
		}
	}
}

func TestAFollowerIsToldOnceOfSomeoneElsesAbort(t *testing.T) {
	w := rt.At(t, rt.Spec(1354), 1, machine.WaitingForMachines)
	before := control.WorkflowOf(w)
	rt.Must(t, w.TurnBack(w.Plan, "bob", rt.Now()))
	after := control.WorkflowOf(w)
	if news := abortNews(before, after); !strings.Contains(news, "aborted by bob at step 1") {
		t.Errorf("told %q", news)
	}
	if news := abortNews(after, after) + abortNews(nil, after); news != "" {
		t.Errorf("also told %q", news)
	}
}

func TestBadAlertAndGatherFlagsAreRefusedBeforeConnecting(t *testing.T) {
	inUse := saved(t, "kept")
	for line, want := range map[string]int{
		"status --on-event true": 2, "status --watch --on-event=": 2, "resume --on-event a --on-event b": 2,
		"gather": 2, "gather --dir=": 2, "gather --dir .": 3, "gather --dir " + inUse: 1,
	} {
		if code, _, stderr := withoutCluster(t, line); code != want || strings.Contains(stderr, "no cluster") {
			t.Errorf("%s: status %d, want %d: %s", line, code, want, stderr)
		}
	}
}
