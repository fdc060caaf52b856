package changes

import (
	"slices"
	"time"

	"github.com/cnoctl/cnoctl/internal/workflow/store"
)

// history is the workflows on record, newest first.
type history []*store.Workflow

// of returns the workflow that was made for the change with this digest, or nil.
func (h history) of(digest string) *store.Workflow {
	if i := slices.IndexFunc(h, func(w *store.Workflow) bool { return w.Origin.Digest == digest }); i >= 0 {
		return h[i]
	}
	return nil
}

// last is the sequence of the newest workflow, or 0.
func (h history) last() int64 {
	if len(h) == 0 {
		return 0
	}
	return h[0].Sequence
}

// wholeSince reports whether every workflow after a sequence is still on record.
func (h history) wholeSince(sequence int64) bool {
	later := slices.DeleteFunc(slices.Clone(h), func(w *store.Workflow) bool { return w.Sequence <= sequence })
	return int64(len(later)) == h.last()-sequence
}

// follow brings an entry up to the journal. Where that cannot show whether the change has run, it counts as having run.
func (e *entry) follow(h history, now time.Time) {
	switch w := h.of(e.Digest); {
	case e.Ending != nil:
	case w != nil && w.Phase.Ended():
		e.Workflow, e.Ending = w.ID, endingOf(w)
	case w != nil:
		e.Workflow = w.ID
	case e.Workflow != "" || !h.wholeSince(e.After):
		e.Ending = lostEnding(now)
	default:
		e.After = h.last()
	}
}

// entryOf returns the entry of an object, or nil if it has not begun. One that the ledger has lost is made again from
// the object's status and the journal, and is then not in the ledger.
func entryOf(o *object, l *ledger, h history, now time.Time) *entry {
	// The status comes first, since an API server without CEL lets the spec change.
	for _, digest := range []string{o.status.Digest, o.digest} {
		if digest == "" {
			continue
		}
		if e := l.find(digest); e != nil && (e.started() || digest == o.digest) {
			return e
		}
		e := &entry{Origin: o.origin(digest), After: h.last(), Workflow: o.status.Workflow, Ending: o.status.Ending}
		if e.follow(h, now); e.started() {
			return e
		}
	}
	return nil
}
