package cluster

import (
	"sync"
	"time"
)

// restPerNode spaces passes out in proportion to what each one costs. While thousands of
// nodes reboot, their events would otherwise keep a core busy for the whole migration.
const restPerNode = 100 * time.Microsecond

// Paced returns a wake that passes the first call on at once, and merges those that follow too soon.
func (c *Cluster) Paced(wake func()) func() {
	var mu sync.Mutex
	var due time.Time
	return func() {
		mu.Lock()
		defer mu.Unlock()
		now := time.Now()
		if due.After(now) {
			return
		}
		if due = due.Add(restPerNode * time.Duration(c.observer.Nodes())); due.After(now) {
			time.AfterFunc(due.Sub(now), wake)
			return
		}
		due = now
		wake()
	}
}
