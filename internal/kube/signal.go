package kube

import (
	"context"
	"sync"
	"time"
)

// Signal tells any number of loops that something has changed. Changes that come close together count as one.
type Signal struct {
	mu          sync.Mutex
	subscribers []chan struct{}
}

// Subscribe returns a channel that has a value whenever the signal was raised since it was last read.
func (s *Signal) Subscribe() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.subscribers = append(s.subscribers, make(chan struct{}, 1))
	return s.subscribers[len(s.subscribers)-1]
}

// Raise never blocks.
func (s *Signal) Raise() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, subscriber := range s.subscribers {
		select {
		case subscriber <- struct{}{}:
		default:
		}
	}
}

// breath keeps a busy cluster from turning a loop into a stream of requests.
const breath = 100 * time.Millisecond

// Idle waits for a moment, and then until it is woken or the limit is reached.
func Idle(ctx context.Context, wake <-chan struct{}, limit time.Duration) {
	select {
	case <-ctx.Done():
		return
	case <-time.After(breath):
	}
	select {
	case <-ctx.Done():
	case <-wake:
	case <-time.After(limit - breath):
	}
}
