//go:build unix

package transcripts_test

import (
	"context"
	"sync"
	"time"
)

const (
	// quietAfter is how long nothing must have changed before polls are held.
	quietAfter = 1500 * time.Millisecond
	// pollPeriod is shorter than any request's timeout.
	pollPeriod = 20 * time.Second
)

// idlePolls slows down a command that follows a workflow, while the cluster stands still.
// It would read the same answers every second, for hours, and that would be most of the test's cost.
type idlePolls struct {
	mu        sync.Mutex
	changedAt time.Time
	// released is nil unless a read has been held since the last release.
	released chan struct{}
}

func (p *idlePolls) noteChange() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.changedAt = time.Now()
}

func (p *idlePolls) quiet() bool { return time.Since(p.changedAt) > quietAfter }

// hold returns at the next multiple of pollPeriod, or once the cluster has changed.
func (p *idlePolls) hold(ctx context.Context) {
	sincePeriod := time.Since(time.Now().Truncate(pollPeriod))
	p.mu.Lock()
	if sincePeriod == 0 || !p.quiet() {
		p.mu.Unlock()
		return
	}
	if p.released == nil {
		p.released = make(chan struct{})
	}
	released := p.released
	p.mu.Unlock()
	select {
	case <-ctx.Done():
	case <-released:
	case <-time.After(pollPeriod - sincePeriod):
	}
}

// release lets held reads go on after a change, and reports whether it did.
func (p *idlePolls) release() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.released == nil || p.quiet() {
		return false
	}
	close(p.released)
	p.released = nil
	return true
}
