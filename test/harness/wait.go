package harness

import (
	"fmt"
	"slices"
	"strings"
	"time"

	operv1 "github.com/openshift/api/operator/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/retry"

	"github.com/cnoctl/cnoctl/internal/sandbox"
)

const pollInterval = 25 * time.Millisecond

// Poll reports whether something came to hold before patience ran out.
func Poll(holds func() bool) bool {
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(pollInterval) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// Eventually waits until something holds.
func (w *World) Eventually(what string, holds func() bool) {
	w.t.Helper()
	if !Poll(holds) {
		w.t.Fatalf("never happened: %s\n%s", what, w.describe())
	}
}

// Consistently checks that something holds now, and after each of two whole passes of the operator.
func (w *World) Consistently(what string, holds func() bool) {
	w.t.Helper()
	for pass := 0; holds(); pass++ {
		if pass == 2 {
			return
		}
		w.AwaitPass()
	}
	w.t.Fatalf("stopped holding: %s\n%s", what, w.describe())
}

func (w *World) describe() string {
	checkpoint := w.Checkpoint()
	checkpoint.Plan.From = nil
	return fmt.Sprintf("checkpoint %+v\ndegraded %q\nreboots %v", checkpoint, w.Condition("Degraded").Message, w.Reboots())
}

// AwaitPass returns once the operator has made a pass that began after the call.
// It takes a condition away: the operator writes conditions last, and only over
// the version that it read first.
func (w *World) AwaitPass() {
	w.t.Helper()
	w.AwaitPassThatWrites("Upgradeable")
}

// AwaitPassThatWrites is AwaitPass by way of another condition.
func (w *World) AwaitPassThatWrites(taken string) {
	w.t.Helper()
	Must(w.t, retry.RetryOnConflict(retry.DefaultRetry, func() error {
		network := w.OperatorConfig()
		network.Status.Conditions = slices.DeleteFunc(network.Status.Conditions, func(c operv1.OperatorCondition) bool { return c.Type == taken })
		err := w.Client.Status().Update(w.t.Context(), network)
		if apierrors.IsNotFound(err) {
			// Before 4.18 the status is part of the main resource.
			return w.Client.Update(w.t.Context(), network)
		}
		return err
	}))
	w.Wake()
	w.Eventually("the operator makes a pass", func() bool { return w.Condition(taken).Type == taken })
}

// Wake gives the operator a reason to look, and nothing to do.
func (w *World) Wake() {
	w.t.Helper()
	network := w.OperatorConfig()
	w.Patch(network, fmt.Sprintf(`{"metadata":{"annotations":{"example.com/touched":%q}}}`, network.ResourceVersion))
}

// AwaitCondition waits for a condition of the operator config to have a status, and returns it.
func (w *World) AwaitCondition(conditionType string, status operv1.ConditionStatus) (condition operv1.OperatorCondition) {
	w.t.Helper()
	w.Eventually(conditionType+" is "+string(status), func() bool {
		condition = w.Condition(conditionType)
		return condition.Status == status
	})
	return condition
}

// AwaitWorkflow waits for a workflow of a kind to reach a phase, in the checkpoint and the conditions.
func (w *World) AwaitWorkflow(kind, phase string) (checkpoint Workflow) {
	w.t.Helper()
	w.Eventually(kind+" is "+phase, func() bool {
		checkpoint = w.Checkpoint()
		return checkpoint.Kind == kind && checkpoint.Phase == phase && w.Condition("WorkflowComplete").Reason == phase
	})
	return checkpoint
}

// AwaitHeld waits for the workflow to wait for the machines at a step with all these
// words in its message, which shows what the operator has seen. Then it checks that it stays.
func (w *World) AwaitHeld(step int, words ...string) {
	w.t.Helper()
	place := Workflow{Step: step, Phase: "WaitingForMachines"}.Place()
	w.Eventually(fmt.Sprintf("the workflow is at %s, saying %q", place, words), func() bool {
		checkpoint := w.Checkpoint()
		said := checkpoint.Message + "; " + checkpoint.Blocked.Message
		return checkpoint.Place() == place && !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(said, word) })
	})
	w.Consistently("the workflow is at "+place, func() bool { return w.Checkpoint().Place() == place })
}

// AwaitStage waits for a node to reach a stage.
func (w *World) AwaitStage(node string, stage sandbox.Stage) {
	w.t.Helper()
	w.Eventually(fmt.Sprintf("%s is %s", node, stage), func() bool { return w.Stage(node) == stage })
}

// Stage returns the stage that a node is at.
func (w *World) Stage(node string) sandbox.Stage {
	stage, err := w.StageOf(w.t.Context(), node)
	Must(w.t, err)
	return stage
}

// AwaitRound waits until every node has rebooted this often, and the two usual pools are at rest.
func (w *World) AwaitRound(reboots int) {
	w.t.Helper()
	w.Eventually(fmt.Sprintf("round %d of reboots ends", reboots), func() bool {
		for _, count := range w.Reboots() {
			if count < reboots {
				return false
			}
		}
		return w.PoolUpdated("master") && w.PoolUpdated("worker")
	})
}
