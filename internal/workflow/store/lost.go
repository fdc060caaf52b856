package store

import (
	"strings"

	"github.com/cnoctl/cnoctl/machine"
)

// DeletedByHand is the reason given for closing an Orphaned workflow. It is stored, so it is never reworded.
const DeletedByHand = "applied-cluster was deleted by hand"

// ClosedAsOrphan reports whether a workflow ended because its checkpoint was deleted.
func ClosedAsOrphan(w *Workflow) bool {
	return w.Phase == machine.Superseded && strings.Contains(w.Message, DeletedByHand)
}

// Lost reports whether the records no longer say how far the workflow with an ID had come.
func (r *NetworkRecords) Lost(id string) bool {
	if running := r.Running(); running != nil && running.ID == id {
		return r.Orphaned()
	}
	// An entry that cannot be read says no more than a missing one.
	w, err := r.Find(id)
	if err != nil || w == nil {
		return true
	}
	// Pools that a live change has paused may target its migration, whatever ended it.
	return ClosedAsOrphan(w) || w.Phase == machine.Superseded && w.Plan.Live()
}
