package status

import (
	"testing"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/machine"
)

func TestWaitingForAWindowCountsAsProgress(t *testing.T) {
	w := migration(t, 1, machine.WaitingForMachines)
	w.Wait("the next window", names.AwaitsWindow+"Monday", nil, after(0))
	if got := gaugesOf(t, Reading{Time: after(9000), Workflow: w})["workflow_last_progress "+w.Kind]; got != 9000 {
		t.Errorf("it last moved at %v, so the alert for a stall would fire", got)
	}
}
