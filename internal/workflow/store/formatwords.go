package store

import (
	"context"
	"encoding/json"

	"github.com/cnoctl/cnoctl/machine"
)

// The ticket and the log are words for people. Only format 2 holds them, but no runner needs
// them, so they are left out where they alone would stop whoever advances the workflow.

func hasWords[P machine.Plan](w *machine.Record[P]) bool {
	return w.Ticket != "" || len(w.Log.Entries)+w.Log.Dropped+len(w.Log.Reboots) > 0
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

// logMargin is how much of the space between maxBytes and the API server's limit a log may take.
const logMargin = 32 << 10

// logBeside returns the log to store in a workflow that is too large by some bytes. A long log loses its entries then.
func logBeside(log machine.Log, excess int) (machine.Log, error) {
	text, err := json.Marshal(log)
	if min(len(text), excess) > logMargin {
		log.Entries, log.Dropped = nil, log.Dropped+len(log.Entries)
	}
	return log, err
}
