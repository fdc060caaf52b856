package stock

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/cnoctl/cnoctl/internal/kube"
	rt "github.com/cnoctl/cnoctl/internal/workflow/store/storetest"
)

// leaseAPI stores one Lease, and has a runner stand for it. The tests run on synctest's clock.
type leaseAPI struct {
	mu       sync.Mutex
	delay    time.Duration
	noUpdate bool
	stored   []byte
	encoding string

	working  bool
	terms    int
	reported error
}

func (a *leaseAPI) with(do func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	do()
}

func (a *leaseAPI) RoundTrip(r *http.Request) (response *http.Response, err error) {
	var delay time.Duration
	a.with(func() { delay = a.delay })
	select {
	case <-r.Context().Done():
		return nil, r.Context().Err()
	case <-time.After(delay):
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case r.Method == http.MethodGet && a.stored == nil:
		return &http.Response{StatusCode: http.StatusNotFound, Body: http.NoBody}, nil
	case r.Method == http.MethodPut && a.noUpdate:
		return &http.Response{StatusCode: http.StatusForbidden, Body: http.NoBody}, nil
	case r.Method != http.MethodGet:
		a.encoding = r.Header.Get("Content-Type")
		a.stored, err = io.ReadAll(r.Body)
	}
	header := http.Header{"Content-Type": {a.encoding}}
	return &http.Response{StatusCode: http.StatusOK, Header: header, Body: io.NopCloser(bytes.NewReader(a.stored))}, err
}

func (a *leaseAPI) lease(t *testing.T) *coordinationv1.Lease {
	lease := &coordinationv1.Lease{}
	a.with(func() {
		_, _, err := scheme.Codecs.UniversalDeserializer().Decode(a.stored, nil, lease)
		rt.Must(t, err)
	})
	return lease
}

// run starts a runner, and returns what stops it.
func (a *leaseAPI) run(t *testing.T, now func() time.Time) (stop func()) {
	lock, err := newRunnerLock(&rest.Config{Host: "memory", Transport: a}, "me", now, func(err error) { a.with(func() { a.reported = err }) })
	rt.Must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		ended <- whileLeading(ctx, lock, func(ctx context.Context) {
			a.with(func() { a.working, a.terms = true, a.terms+1 })
			<-ctx.Done()
			a.with(func() { a.working = false })
		})
	}()
	return func() {
		cancel()
		rt.Must(t, <-ended)
	}
}

func TestARunnerKeepsItsLeaseOnASlowAPIServer(t *testing.T) {
	for _, delay := range []time.Duration{0, 5500 * time.Millisecond, 25 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			api := &leaseAPI{delay: delay}
			stop := api.run(t, time.Now)
			time.Sleep(10 * time.Minute)
			api.with(func() {
				if !api.working || api.terms > 2 {
					t.Errorf("with answers after %s: working %t, in term %d", delay, api.working, api.terms)
				}
			})
			stop()
			if holder := kube.Holder(api.lease(t)); holder != "" {
				t.Errorf("with answers after %s, %q is left holding the lease", delay, holder)
			}
		})
	}
}

func TestARunnerThatMayNotRenewStopsInTimeAndSaysWhy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := &leaseAPI{}
		defer api.run(t, time.Now)()
		time.Sleep(time.Minute + time.Second)
		api.with(func() { api.noUpdate = true })
		lease := api.lease(t).Spec
		time.Sleep(time.Until(lease.RenewTime.Add(time.Duration(*lease.LeaseDurationSeconds) * time.Second)))
		api.with(func() {
			if api.working {
				t.Error("it still works when its lease runs out")
			}
		})
		time.Sleep(time.Minute)
		api.with(func() {
			if !apierrors.IsForbidden(api.reported) || !strings.Contains(api.reported.Error(), "cannot update Lease") {
				t.Errorf("it reported %v", api.reported)
			}
			api.noUpdate = false
		})
		time.Sleep(time.Minute)
		api.with(func() {
			if !api.working || api.reported != nil {
				t.Errorf("with the permission back: working %t, reported %v", api.working, api.reported)
			}
		})
	})
}

func TestTheLeaseBearsTheClustersTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := &leaseAPI{}
		clusterNow := func() time.Time { return time.Now().Add(time.Hour) }
		defer api.run(t, clusterNow)()
		for _, wait := range []time.Duration{time.Second, time.Minute} {
			time.Sleep(wait)
			if age := clusterNow().Sub(api.lease(t).Spec.RenewTime.Time); age.Abs() > retryPeriod {
				t.Errorf("by the cluster's clock it was renewed %s ago", age)
			}
		}
	})
}
