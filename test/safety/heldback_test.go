package safety_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/sandbox"
	"github.com/cnoctl/cnoctl/internal/sandbox/memory"
)

const failedInRendering = "2 Rendering: hosts=Passed lasting-mtu=Failed paths=Passed"

// spoiledAtNoReturn kills the runner as the step of no return begins, and spoils the hosts before the next one comes.
func spoiledAtNoReturn(t *testing.T, m mode) *world {
	w := installed(t, m, sandbox.Options{})
	w.cnoctl(change(jumboFrames("")))
	w.SetDHCPMTU(9000)
	w.fault = func(p *process, _ memory.Request, send func() error) error {
		err := send()
		p.dead = readRecords(w.store).current().place() == "2 Rendering"
		return err
	}
	w.act(resumeAt(2))
	w.until(func() bool { return w.runner.dead })
	w.fault = nil
	w.SetDHCPMTU(1500)
	return w
}

// heldBack lets the next runner find the hosts spoiled.
func heldBack(t *testing.T, m mode) *world {
	w := spoiledAtNoReturn(t, m)
	w.letPass(time.Hour)
	w.rest()
	w.expectProofs(failedInRendering)
	return w
}

func TestAStepOfNoReturnThatAProofHoldsBackCanBeAborted(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		w := heldBack(t, m)
		w.cnoctl(abort)
		w.expectPhase("Aborted")
		w.expectEveryPodMTU(1400)
	})
}

func TestAHeldBackStepIsSentOnlyOnceItsProofIsStoredAsPassed(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		w := heldBack(t, m)
		w.fault = func(_ *process, _ memory.Request, send func() error) error {
			err := send()
			sent := find[operv1.Network](w.store, "", "cluster").Spec.Migration == nil && m == besideStock
			for _, proof := range readRecords(w.store).current().Proofs {
				w.expect(!sent || proof.Outcome != "Failed", "the step was sent while %s stood as failed", proof.Name)
			}
			return err
		}
		w.SetDHCPMTU(9000)
		w.letPass(time.Hour)
		w.rest()
		w.expectProofs(jumboProven)
	})
}

func TestARunnerThatStalledOverTheStepOfNoReturnCannotSendItAfterAnAbort(t *testing.T) {
	t.Parallel()
	w := installed(t, besideStock, sandbox.Options{})
	w.cnoctl(change(jumboFrames("")))
	w.SetDHCPMTU(9000)
	var late error
	w.fault = func(sleeper *process, r memory.Request, send func() error) error {
		editsSpec := r.Verb == "patch" && r.Writes() && r.Kind.Kind == "Network"
		if !editsSpec || readRecords(w.store).current().place() != "2 Rendering" {
			return send()
		}
		w.fault, w.runner = nil, nil
		w.SetDHCPMTU(1500)
		w.letPass(time.Hour)
		w.rest()
		w.expectProofs(failedInRendering)
		must(t, w.try(abort))
		w.runner, late = sleeper, send()
		return late
	}
	w.cnoctl(resumeAt(2))
	w.expect(late != nil, "the late edit was taken")
	w.rest()
	w.expectPhase("Aborted")
	w.expectEveryPodMTU(1400)
}

func TestNodesThatKeepJoiningBlockAProofUntilTheyStop(t *testing.T) {
	t.Parallel()
	w := installed(t, besideStock, withOVN(1300, operv1.IPsecModeDisabled))
	joined := 0
	w.fault = func(_ *process, r memory.Request, send func() error) error {
		if surveyBegins := r.Verb == "create" && r.Kind.Kind == "NetworkPolicy"; surveyBegins {
			joined++
			w.expect(joined < 10, "the survey has begun %d times, and no cause is shown", joined)
			must(t, w.AddNode(w.ctx, fmt.Sprint("added-", joined), sandbox.NodeOptions{}))
		}
		return send()
	}
	w.act(migrateMTU(1400))
	w.until(func() bool { return readRecords(w.store).current().Blocked.Cause != "" })
	w.expectBlockedBy("nodes joined, left or rebooted")
	w.expectProofs("1 Validating: hosts=Failed")

	w.fault = nil
	w.letPass(time.Hour)
	w.rest()
	w.expectProofs("2 Succeeded: hosts=Passed mtu=Passed")
}

func TestAKilledRunnersPodsGoEvenIfItsRecordsAreLost(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		w := installed(t, m, withOVN(1300, operv1.IPsecModeDisabled))
		w.act(migrateMTU(1400))
		w.until(func() bool { return w.probes() > 0 })
		w.lose(appliedName, journalName)
		// Beside stock nothing runs now, until a command that changes the network begins with this.
		w.cnoctl(func(ctx context.Context, s *control.Session) error { return s.Settle(ctx) })
		w.expect(w.probes() == 0, "%d of a proof's objects are left", w.probes())
	})
}
