package stock

import (
	"context"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
)

const (
	// resync notices what no watch shows, such as stock's Lease running out.
	resync = 5 * time.Second
	// passGap is the least time between two passes, so that a busy cluster does not cause a stream of requests.
	passGap = 100 * time.Millisecond
	// A failed pass is retried after firstRetry, and the wait doubles up to slowestRetry.
	// A change may be the cure, so it brings the retry forward, though never below firstRetry.
	firstRetry   = time.Second
	slowestRetry = 10 * time.Second
)

// runLoop makes a pass at once, and then whenever it is woken or a retry or resync is due, until the context ends.
// It reports how each pass ended, except one that lost a race or was cut short.
func runLoop(ctx context.Context, wake <-chan struct{}, pass func(context.Context) error, report func(error)) {
	// There is one network, so the queue has one key, and changes that arrive during a pass count as one.
	const key = names.Singleton
	queue := workqueue.NewTypedRateLimitingQueue(
		workqueue.NewTypedItemExponentialFailureRateLimiter[string](firstRetry, slowestRetry))
	var feeder sync.WaitGroup
	defer feeder.Wait()
	feeder.Go(func() {
		defer queue.ShutDown()
		for {
			select {
			case <-wake:
				queue.Add(key)
			case <-ctx.Done():
				return
			}
		}
	})

	queue.Add(key)
	for {
		_, shutDown := queue.Get()
		if shutDown || ctx.Err() != nil {
			return
		}
		err := pass(ctx)
		gap := passGap
		switch {
		case ctx.Err() != nil:
			return
		case store.Raced(err):
			queue.Add(key)
		case err != nil:
			report(err)
			queue.AddRateLimited(key)
			gap = firstRetry
		default:
			report(nil)
			queue.Forget(key)
			queue.AddAfter(key, resync)
		}
		select {
		case <-time.After(gap):
		case <-ctx.Done():
		}
		queue.Done(key)
	}
}
