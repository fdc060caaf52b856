package safety_test

import (
	"testing"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	"github.com/cnoctl/cnoctl/internal/sandbox/memory"
)

func TestAnAbortHoldsWhicheverWriteItOvertakes(t *testing.T) {
	abortAndEdit := []disturbance{{name: "cnoctl abort", begin: typing(abort)}, {name: "an unrelated edit", begin: unrelatedEdit, unsafeForHosts: true}}
	// The races are in a step's first writes.
	swept, last := []goal{goalNamed("enable IPsec"), goalNamed("disable IPsec and raise the MTU")}, 10
	if *exhaustive {
		swept, last = goals(), mostTicks
	}
	inBothModes(t, func(t *testing.T, m mode) {
		for _, g := range swept {
			t.Run(g.name, func(t *testing.T) {
				t.Parallel()
				for write, struck := 1, true; struck && write <= last; write++ {
					plan := schedule{goal: g, maxUnavailable: 1}
					for _, d := range abortAndEdit {
						plan.events = append(plan.events, event{disturbance: d, request: write})
					}
					s := newStorm(t, m, plan)
					s.rage()
					s.passOver()
					struck = s.struck > 0
				}
			})
		}
	})
}

func TestAnAbortTakesOutAnEditThatLandsJustAfterIt(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		w := installed(t, m, roomy)
		w.fault = func(_ *process, r memory.Request, send func() error) error {
			if r.Writes() && r.Kind.Kind == "Network" && !r.Status {
				w.fault = nil
				must(t, w.try(abort))
			}
			return send()
		}
		w.cnoctl(setIPsec(operv1.IPsecModeFull))
		w.expect(w.observer.seen.current().Phase == "Aborted" && gistOf(w.operatorConfig().Spec) == plain(1354), "the spec says %+v", gistOf(w.operatorConfig().Spec))
	})
}

// The MCO is slow here, so pools that went on rolling would reach the other workers before the way back does.
func TestAnAbortRebootsNoNodeThatHadNotBegun(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		for name, begin := range map[string]command{"mtu": migrateMTU(1300), "ipsec": setIPsec(operv1.IPsecModeFull), "dual stack": dualStack} {
			opts := roomy
			opts.Workers, opts.Delays.Render = 3, resync
			w := installed(t, m, opts)
			w.HoldNode("worker-0", sandbox.StageRebooting)
			w.cnoctl(begin)
			w.act(abort)
			w.ReleaseNode("worker-0")
			w.rest()
			reboots := w.observer.reboots()
			w.expect(w.observer.seen.current().Phase == "Aborted" && reboots["worker-0"] == 2 && reboots["worker-1"]+reboots["worker-2"] == 0, "%s: reboots %v", name, reboots)
		}
	})
}
