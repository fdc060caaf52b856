package operator

import (
	"testing"

	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/machine"
)

func TestTheEndOfEachWorkflowIsNotedOnce(t *testing.T) {
	ends := 0
	r := &Reconciler{workflowEnded: func() { ends++ }}
	for i, step := range []struct {
		newest *store.Workflow
		ends   int
	}{
		{nil, 0},
		{&store.Workflow{ID: "1", Phase: machine.RollingOut}, 0},
		{&store.Workflow{ID: "1", Phase: machine.Succeeded}, 1},
		{&store.Workflow{ID: "1", Phase: machine.Succeeded}, 1},
		{&store.Workflow{ID: "2", Phase: machine.Rejected}, 2},
	} {
		r.noteEnd(step.newest)
		if ends != step.ends {
			t.Errorf("step %d: %d ends were noted, want %d", i, ends, step.ends)
		}
	}
}
