package safety_test

import (
	"context"
	"strings"
	"testing"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/sandbox"
	"github.com/cnoctl/cnoctl/internal/sandbox/memory"
)

// stopAt runs a command, then the runner until the record reaches a place, where the runner dies.
func (w *world) stopAt(place string, c command) {
	w.t.Helper()
	must(w.t, w.try(c))
	reached := func() bool { return w.observer.seen.current().place() == place }
	w.fault = func(p *process, _ memory.Request, send func() error) error {
		if reached() {
			return killBefore(p, send)
		}
		return send()
	}
	for w.wake(); !reached(); {
		w.expect(w.tick(), "the workflow never gets to %s", place)
	}
	w.fault = nil
}

func (w *world) expectPhase(phase string) {
	w.t.Helper()
	w.expect(w.observer.seen.current().Phase == phase, "want the workflow to be %s", phase)
}

func (w *world) expectError(err error, words string) {
	w.t.Helper()
	w.expect(err != nil && strings.Contains(err.Error(), words), "want an error with %q, not %v", words, err)
}

// withRefusedEdit is a stock cluster that is Degraded over a change of the Geneve port.
func withRefusedEdit(t *testing.T) *world {
	w := installed(t, besideStock, sandbox.Options{})
	w.editOVN(`{"genevePort":6082}`)
	w.rest()
	return w
}

func TestAnOldComplaintIsNoAnswerHoweverLongTheRunnerWasAway(t *testing.T) {
	t.Parallel()
	w := withRefusedEdit(t)
	w.stopAt("1 Rendering", edit(func(spec *operv1.NetworkSpec, mtu uint32) error {
		spec.DefaultNetwork.OVNKubernetesConfig.GenevePort = new(uint32(6081))
		return debugLogs(spec, mtu)
	}))
	w.letPass(absence)
	w.rest()
	w.expectPhase("Succeeded")
}

// withUnansweredReset is a force-reset that stock has left unanswered for so long that its old complaint counts.
func withUnansweredReset(t *testing.T) *world {
	w := withRefusedEdit(t)
	w.HoldStock(sandbox.StockBeforePass)
	w.act(change(control.Change{Force: true}))
	w.letPass(absence)
	w.act(nil)
	return w
}

func TestAForceResetOutwaitsASlowStockAndSaysWhy(t *testing.T) {
	t.Parallel()
	w := withUnansweredReset(t)
	at := w.observer.seen.current()
	w.expect(at.running() && strings.Contains(at.Blocked.Message, "genevePort"), "want it blocked with stock's words")
	w.ReleaseStock()
	w.rest()
	w.expectPhase("Succeeded")
}

func TestAForceResetThatStockGoesOnRefusingCanBeClosed(t *testing.T) {
	t.Parallel()
	w := withUnansweredReset(t)
	w.cnoctl(abort)
	w.expectPhase("Superseded")
}

func TestAnOldComplaintThatOutlastsOurWriteIsARefusal(t *testing.T) {
	t.Parallel()
	w := withRefusedEdit(t)
	w.editOVN(`{"genevePort":6081}`)
	w.HoldStock(sandbox.StockBeforePass)
	w.act(edit(debugLogs))
	w.expectPhase("Rendering")
	w.editOVN(`{"genevePort":6082}`)
	w.ReleaseStock()
	w.rest()
	w.expectPhase("Rejected")
}

func TestAChangeThatStartsOnADegradedOperatorEnds(t *testing.T) {
	t.Parallel()
	w := installed(t, besideStock, withOVN(1354, operv1.IPsecModeExternal))
	w.DegradeNode("worker-0", "disk full")
	must(t, w.AddMachineConfig(w.ctx, "50-unrelated", "worker"))
	w.rest()
	w.expect(w.condition("Degraded").Status == operv1.ConditionTrue, "stock is not Degraded")
	w.cnoctl(edit(control.SetGatewayMode(true)))
	w.expectPhase("Succeeded")
}

// restoring is cnoctl resume on an interrupted step. Stock runs between its tries, of which it makes a few.
func (w *world) restoring() error {
	ctx, stop := context.WithCancel(w.ctx)
	defer stop()
	tries := 0
	w.fault = func(_ *process, r memory.Request, send func() error) error {
		if r.Verb == "get" && r.Key.Name == "cluster" && r.Kind.GroupKind().String() == "Network.config.openshift.io" {
			w.simulate()
			if tries++; tries > 5 {
				stop()
			}
		}
		return send()
	}
	defer func() { w.fault = nil }()
	return w.try(func(_ context.Context, s *control.Session) error { return s.Restore(ctx, w.observer.seen.current().ID) })
}

func TestPuttingAStepBackQuotesStocksRefusal(t *testing.T) {
	t.Parallel()
	w := installed(t, besideStock, roomy)
	w.HoldNode("worker-0", sandbox.StageRebooting)
	w.cnoctl(setIPsec(operv1.IPsecModeExternal))
	w.editOVN(`{"ipsecConfig":{"mode":"Disabled"}}`)
	w.rest()
	w.editOVN(`{"genevePort":6082}`)
	w.rest()
	w.expectError(w.restoring(), "genevePort")
}

func TestEncryptionIsNotPutBackOnHostsThatLostTheirSupport(t *testing.T) {
	t.Parallel()
	w := installed(t, besideStock, withOVN(1354, operv1.IPsecModeExternal))
	w.stopAt("1 RollingOut", setIPsec(operv1.IPsecModeFull))
	for _, mode := range []string{"External", "Disabled"} {
		w.editOVN(`{"ipsecConfig":{"mode":"` + mode + `"}}`)
		w.rest()
	}
	w.expectError(w.restoring(), "cnoctl abort")
	w.expect(gistOf(w.operatorConfig().Spec) == plain(1354), "the spec was patched")
	w.cnoctl(abort)
}
