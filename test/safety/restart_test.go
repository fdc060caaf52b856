package safety_test

import (
	"strings"
	"testing"
	"time"

	"github.com/cnoctl/cnoctl/internal/sandbox"
)

func TestARestartThatSplitsANodesPodsIsReportedUntilItReboots(t *testing.T) {
	for name, c := range map[string]struct {
		from, to uint32
		place    string
		splits   bool
	}{
		"a fall, in step 1": {to: 1300, place: "1 WaitingForMachines"},
		"a fall, in step 2": {to: 1300, place: "2 WaitingForMachines", splits: true},
		"a rise, in step 1": {from: 1300, to: 1400, place: "1 WaitingForMachines", splits: true},
		"a rise, in step 2": {from: 1300, to: 1400, place: "2 WaitingForMachines"},
	} {
		t.Run(name, func(t *testing.T) {
			inBothModes(t, func(t *testing.T, m mode) {
				w := installed(t, m, sandbox.Options{})
				if c.from != 0 {
					w.cnoctl(migrateMTU(c.from))
					w.rest()
				}
				w.observer.outage, w.observer.disturbed = true, true
				w.stopAt(c.place, migrateMTU(c.to))
				w.Hold(sandbox.HopNodeController)
				w.rest()
				must(t, w.RestartOVNKube(w.ctx, "worker-1"))
				w.letPass(time.Minute)
				w.rest()

				shown, violations := w.condition("WorkflowBlocked"), strings.Join(w.Violations(), "\n")
				w.expect(strings.Contains(violations, "packet loss within worker-1") == c.splits, "the violations are %q", violations)
				reported := shown.Reason == "PluginRestarted" && strings.Contains(shown.Message, "on node worker-1 with no reboot")
				w.expect(reported == c.splits, "the condition is %+v", shown)

				w.pausePool("worker", true)
				w.rest()
				shown = w.condition("WorkflowBlocked")
				w.expect(shown.Reason == "PoolPaused" && strings.Contains(shown.Message, "no reboot") == c.splits, "with a paused pool it is %+v", shown)

				w.Reboot("worker-1")
				w.rest()
				w.letPass(time.Minute)
				w.rest()
				shown = w.condition("WorkflowBlocked")
				w.expect(!strings.Contains(shown.Message, "no reboot"), "after a reboot it is %+v", shown)

				w.pausePool("worker", false)
				w.Release(sandbox.HopNodeController)
				w.rest()
				w.expectPhase("Succeeded")
			})
		})
	}
}
