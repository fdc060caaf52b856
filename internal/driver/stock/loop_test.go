package stock

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cnoctl/cnoctl/internal/workflow/store"
)

func TestWhenTheLoopMakesItsPasses(t *testing.T) {
	failed := errors.New("etcd is full")
	for name, c := range map[string]struct {
		// outcomes are those of the first passes; later ones succeed.
		outcomes []error
		// changeEvery is how often the cluster changes; 0 for never.
		changeEvery time.Duration
		// wantAt is the time of each pass, in milliseconds.
		wantAt       []int64
		wantFailures int
	}{
		"an idle cluster is resynced":      {wantAt: []int64{0, 5000, 10000}},
		"a change is reconciled at once":   {changeEvery: 700 * time.Millisecond, wantAt: []int64{0, 700, 1400}},
		"a busy cluster is rate limited":   {changeEvery: 7 * time.Millisecond, wantAt: []int64{0, 100, 200, 300}},
		"a lost race is retried, silently": {outcomes: []error{store.ErrStale, store.ErrStale}, wantAt: []int64{0, 100, 200, 5200}},
		"errors back off to a limit": {
			outcomes: slices.Repeat([]error{failed}, 6), wantFailures: 6,
			wantAt: []int64{0, 1000, 3000, 7000, 15000, 25000, 35000, 40000},
		},
		"a success ends the back-off": {
			outcomes: []error{failed, failed, nil, failed}, wantFailures: 3,
			wantAt: []int64{0, 1000, 3000, 8000, 9000},
		},
		"changes bring a retry forward, to one a second": {
			outcomes: slices.Repeat([]error{failed}, 3), changeEvery: 7 * time.Millisecond, wantFailures: 3,
			wantAt: []int64{0, 1000, 2000, 3000, 3100},
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, stop := context.WithTimeout(t.Context(), time.Hour)
				defer stop()
				start, failures := time.Now(), 0
				var at []int64
				pass := func(context.Context) error {
					at = append(at, time.Since(start).Milliseconds())
					if len(at) == len(c.wantAt) {
						stop()
						return ctx.Err()
					}
					if len(at) <= len(c.outcomes) {
						return c.outcomes[len(at)-1]
					}
					return nil
				}
				runLoop(ctx, changes(ctx, c.changeEvery), pass, func(err error) {
					if err != nil {
						failures++
					}
				})
				if !slices.Equal(at, c.wantAt) || failures != c.wantFailures {
					t.Errorf("passes at %v ms with %d failures reported, want %v and %d", at, failures, c.wantAt, c.wantFailures)
				}
			})
		})
	}
}

func TestTheLoopEndsWithItsContextWhileItWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const limit = 1500 * time.Millisecond
		ctx, stop := context.WithTimeout(t.Context(), limit)
		defer stop()
		start := time.Now()
		runLoop(ctx, nil, func(context.Context) error { return errors.New("failed") }, func(error) {})
		if took := time.Since(start); took != limit {
			t.Errorf("it ended after %s, want %s", took, limit)
		}
	})
}

// changes wakes a loop at a steady rate, or never for a period of 0.
func changes(ctx context.Context, period time.Duration) <-chan struct{} {
	wake, ticks := make(chan struct{}, 1), time.Tick(period)
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
				select {
				case wake <- struct{}{}:
				default:
				}
			}
		}
	}()
	return wake
}
