package control

import (
	"context"
	"errors"
	"strconv"
	"testing"
	"testing/synctest"
	"time"
)

func TestSlowClustersCostTheOthersNoneOfTheirTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var contexts []string
		for i := range fleetWidth + 2 {
			contexts = append(contexts, strconv.Itoa(i))
		}
		// The first ones take every place, and heed no context.
		hung := make(chan struct{})
		defer close(hung)
		began := time.Now()
		fleet, err := ReadFleet(t.Context(), contexts, time.Minute, func(_ context.Context, name string) (*Status, error) {
			if i, _ := strconv.Atoi(name); i < fleetWidth {
				<-hung
				return nil, errors.New("too late")
			}
			time.Sleep(59 * time.Second)
			return &Status{Release: name}, nil
		})
		if err != nil || time.Since(began) != 119*time.Second || fleet.Unread() != fleetWidth {
			t.Fatalf("%d unread after %s, %v", fleet.Unread(), time.Since(began), err)
		}
		for i, m := range fleet.Clusters {
			gaveUp := m.State == Unreachable && m.Error == "no full answer within 1m0s"
			if m.Context != contexts[i] || i < fleetWidth && !gaveUp || i >= fleetWidth && m.Status.Release != m.Context {
				t.Errorf("row %d is %+v", i, m)
			}
		}
	})
}

func TestAnInterruptIsNoClustersFault(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	_, err := ReadFleet(ctx, []string{"a", "b"}, time.Hour, func(ctx context.Context, _ string) (*Status, error) {
		interrupt()
		return nil, ctx.Err()
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
