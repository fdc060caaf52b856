package control

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/machine"
)

// asOfNow returns a copy of a record that agrees with the pools as they are now. The record
// itself notes a large pool's count only now and then, and nothing at all while nobody advances it.
func asOfNow(w *store.Workflow, pools []mco.PoolProgress) *store.Workflow {
	if w == nil || w.Phase.Ended() {
		return w
	}
	present := *w
	if strings.HasPrefix(w.Progress, mco.TallyKeyPrefix) {
		present.Message = "waiting for " + awaitedPools(pools)
	}
	if w.Blocked != nil && hasCleared(*w.Blocked, pools) {
		present.Blocked = nil
	}
	return &present
}

func awaitedPools(pools []mco.PoolProgress) string {
	var awaited []string
	for _, pool := range pools {
		if pool.Done < pool.Total {
			awaited = append(awaited, fmt.Sprintf("pool %s %d/%d", pool.Name, pool.Done, pool.Total))
		}
	}
	if len(awaited) == 0 {
		return "the pools to settle"
	}
	return names.Few(awaited)
}

// hasCleared reports whether the pools disprove a mark.
func hasCleared(mark machine.Mark, pools []mco.PoolProgress) bool {
	anyNode := func(activity string) bool {
		return slices.ContainsFunc(pools, func(pool mco.PoolProgress) bool {
			return slices.ContainsFunc(pool.Active, func(node mco.NodeActivity) bool { return node.Activity == activity })
		})
	}
	switch mark.Cause {
	case names.CausePoolPaused:
		return slices.ContainsFunc(pools, func(pool mco.PoolProgress) bool {
			return !pool.Paused && mark.Next == mco.UnpauseCommand(pool.Name)
		})
	case names.CauseNodeUnavailable:
		return !anyNode("unavailable") && !anyNode("joining")
	case names.CauseDrainBlocked:
		return !anyNode("draining") && !anyNode("degraded")
	}
	return false
}
