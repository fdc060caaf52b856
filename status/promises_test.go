package status

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cnoctl/cnoctl/internal/testutil/golden"
	"github.com/cnoctl/cnoctl/machine"
)

func TestGeneratedListOfMetricsAndConditionsLosesNone(t *testing.T) {
	var lines []string
	for _, row := range reference(t) {
		cells := strings.Split(strings.ReplaceAll(row, "`", ""), " | ")
		lines = append(lines, strings.TrimSpace("metric"+strings.TrimPrefix(strings.Join(cells[:3], " "), "|")))
	}
	for _, s := range []Snapshot{
		{}, {Workflow: blocked(t), Available: true}, {Workflow: rejected(t), Updating: "a DaemonSet"}, {Workflow: migration(t, 2, machine.Succeeded)},
		{Fault: &machine.Mark{Cause: "InvalidOperatorConfig"}},
	} {
		for _, c := range slices.Concat(OperatorConditions(s), WorkflowConditions(s)) {
			lines = append(lines, fmt.Sprintf("condition %s=%s %s", c.Type, c.Status, c.Reason))
		}
	}
	golden.Promises(t, "../test/promises/status.txt", lines)
}
