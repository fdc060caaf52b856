package cluster

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/cnoctl/cnoctl/internal/checks/podagent"
	"github.com/cnoctl/cnoctl/internal/workflow/live"
	"github.com/cnoctl/cnoctl/machine"
)

// LiveUnfinished reports whether a live change of the MTU has lost its workflow, so that pods may still be capped.
// Its watchers show that even with both records gone.
func (c *Cluster) LiveUnfinished(ctx context.Context, v *View) (bool, error) {
	if records := v.Records; records != nil && records.Current != nil {
		w := records.Current
		abandoned := records.Orphaned() || w.Phase == machine.Superseded
		// A workflow that has yet to begin has made no watcher, so any that there are belong to a lost one.
		begun := w.Step > 1 || w.Phase.StepTookEffect() || w.Aborting()
		switch {
		case abandoned && live.CutShort(w):
			return true, nil
		case !abandoned && !w.Phase.Ended() && begun && w.Plan.Live():
			return false, nil
		}
	}
	left, err := podagent.WatchersLeft(ctx, c.Live)
	// Reading pods is an optional permission.
	if apierrors.IsForbidden(err) {
		return false, nil
	}
	return left, err
}
