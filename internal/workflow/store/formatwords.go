package store

import (
	"context"

	"github.com/cnoctl/cnoctl/machine"
)

// The ticket and the log are words for people. Only format 2 holds them, but no runner needs
// them, so they are left out where they alone would stop whoever advances the workflow.

func hasWords[P machine.Plan](w *machine.Record[P]) bool {
	return w.Ticket != "" || len(w.Log.Entries) > 0
}

func withoutWords[P machine.Plan](w machine.Record[P]) machine.Record[P] {
	w.Ticket, w.Log = "", machine.Log{}
	return w
}

// fitFormat is checkFormat, but takes the words out of a workflow that can be stored only without them.
func (j *Journal[P]) fitFormat(ctx context.Context, w *machine.Record[P]) error {
	err := j.checkFormat(ctx, w)
	if err == nil {
		return nil
	}
	bare := withoutWords(*w)
	if j.codec.format(&bare) != firstFormat {
		return err
	}
	*w = bare
	return nil
}
