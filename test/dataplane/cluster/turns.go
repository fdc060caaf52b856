//go:build linux

package cluster

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// dwell is how long the nodes exchange traffic after one has returned, before the next may go.
const dwell = 3 * time.Second

// turns lets one node go at a time, and only while both take part in the traffic. The two pools
// would otherwise reboot their one node each together, and old and new would never meet.
type turns struct {
	mu sync.Mutex
	// away is the node whose turn it is, until it has a new traffic pod.
	away string
	// joined has each node's pod that takes part in the traffic, and left the pods that never will again.
	joined   map[string]types.UID
	left     map[types.UID]bool
	joinedAt time.Time
}

func (t *turns) take(node string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.away == "" && t.settled() {
		t.away = node
	}
	return t.away == node
}

func (t *turns) settled() bool { return len(t.joined) == len(Nodes) && time.Since(t.joinedAt) > dwell }
