package workflow

import (
	"context"

	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/machine"
)

// CountReboots notes how many nodes have rebooted for the running step, as that ends or is aborted. It saves nothing.
func (n *Network) CountReboots(ctx context.Context, w *store.Workflow) error {
	begun := w.Phase != machine.Pending && w.Phase != machine.Validating
	// An earlier cnoctl may be following a workflow of format 1, and could not read a count.
	if !begun || !w.Plan.Steps[w.Step-1].Reboots || store.FormatOf(w) < machine.Version {
		return nil
	}
	machines, err := n.cluster.Machines(ctx)
	if err != nil {
		return err
	}
	since := w.CreatedAt
	if counts := w.Log.Reboots; len(counts) > 0 {
		since = counts[len(counts)-1].At
	}
	w.NoteReboots(machines.Rebooted(w.Plan.Steps[w.Step-1].Machines, since), n.Now())
	return nil
}
