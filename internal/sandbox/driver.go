package sandbox

import (
	"context"
	"errors"
	"fmt"
	"log"
	"sync"
	"time"

	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/sandbox/sim"
)

// A failed pass is usually a conflict, so only a run of failures is logged.
const (
	firstRetry    = 5 * time.Millisecond
	slowestRetry  = time.Second
	failuresToLog = 8
)

// driver runs each loop when something it watches changes or a delay ends.
type driver struct {
	cache cache.Cache
	log   *log.Logger
	bells []bell
	// quit ends the loops between passes; cancel ends their requests and the cache.
	quit, cancel     context.CancelFunc
	looping, caching sync.WaitGroup
}

// bell wakes one loop. Rings that come while it works count as one.
type bell chan struct{}

func (b bell) ring() {
	select {
	case b <- struct{}{}:
	default:
	}
}

// StartCluster seeds a cluster that awaits a network operator, and simulates it
// until Stop; ctx bounds only the start. A server holds one cluster until Reset.
func (s *Server) StartCluster(ctx context.Context, opts Options) (*Cluster, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cluster != nil {
		return nil, errors.New("the server already has a cluster; reset it first")
	}
	r, err := opts.Release()
	if err != nil {
		return nil, err
	}
	if err := s.serveRelease(ctx, r); err != nil {
		return nil, fmt.Errorf("serve the API of OpenShift %s: %w", r, err)
	}
	if opts.NoMachineControllers {
		if err := s.installMachineControllerCRDs(ctx); err != nil {
			return nil, err
		}
	}
	informers, cached, err := s.newCachedClient()
	if err != nil {
		return nil, err
	}
	cluster, err := seedCluster(ctx, s.Client, cached, clock.RealClock{}, opts)
	if err != nil {
		return nil, err
	}
	cluster.driver = &driver{cache: informers, log: log.New(s.log, "sandbox: ", 0)}
	if err := cluster.driver.start(ctx, cluster); err != nil {
		cluster.Stop()
		return nil, fmt.Errorf("start the simulators: %w", err)
	}
	s.cluster = cluster
	return cluster, nil
}

func (s *Server) newCachedClient() (cache.Cache, client.Client, error) {
	scheme, mapper := s.Client.Scheme(), s.Client.RESTMapper()
	informers, err := cache.New(s.Config, cache.Options{Scheme: scheme, Mapper: mapper, DefaultTransform: cache.TransformStripManagedFields()})
	if err != nil {
		return nil, nil, err
	}
	cached, err := client.New(s.Config, client.Options{
		Scheme: scheme, Mapper: mapper, FieldOwner: "sandbox",
		Cache: &client.CacheOptions{Reader: informers, EnableReadYourWritesConsistency: new(true)},
	})
	return informers, cached, err
}

func (d *driver) start(ctx context.Context, cluster *Cluster) error {
	life, cancel := context.WithCancel(context.WithoutCancel(ctx))
	working, quit := context.WithCancel(life)
	d.quit, d.cancel = quit, cancel
	for _, loop := range cluster.loops {
		b := make(bell, 1)
		d.bells = append(d.bells, b)
		for _, watch := range loop.Watches {
			if err := d.watch(ctx, watch, b); err != nil {
				return err
			}
		}
	}
	d.caching.Go(func() {
		if err := d.cache.Start(life); err != nil {
			d.log.Print(err)
		}
	})
	if !d.cache.WaitForCacheSync(ctx) {
		return ctx.Err()
	}
	// The first step enters the machines in the ledger.
	if _, err := cluster.Step(ctx); err != nil {
		return err
	}
	for i, loop := range cluster.loops {
		d.looping.Go(func() { d.run(life, working, loop, d.bells[i]) })
	}
	return nil
}

func (d *driver) watch(ctx context.Context, watch sim.Watch, b bell) error {
	informer, err := d.cache.GetInformer(ctx, watch.Kind)
	if err != nil {
		return err
	}
	changed := func(old, now any) {
		before, _ := old.(client.Object)
		after, ok := now.(client.Object)
		if !ok || watch.Matters == nil || watch.Matters(before, after) {
			b.ring()
		}
	}
	cameOrWent := func(obj any) { changed(nil, obj) }
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{AddFunc: cameOrWent, UpdateFunc: changed, DeleteFunc: cameOrWent})
	return err
}

func (d *driver) run(ctx, working context.Context, loop *sim.Loop, b bell) {
	for failures := 0; working.Err() == nil; {
		next, err := loop.Step(ctx)
		var due <-chan time.Time
		if !next.IsZero() {
			due = time.After(time.Until(next))
		}
		var retry <-chan time.Time
		if err == nil {
			failures = 0
		} else {
			retry = time.After(min(firstRetry<<min(failures, failuresToLog), slowestRetry))
			if failures++; failures == failuresToLog {
				d.log.Printf("%s: %v", loop.Hop, err)
			}
		}
		select {
		case <-working.Done():
		case <-b:
		case <-due:
		case <-retry:
		}
	}
}

func (d *driver) wakeAll() {
	for _, b := range d.bells {
		b.ring()
	}
}

// stop lets the passes under way finish, because a cancelled write could still
// land after a reset.
func (d *driver) stop() {
	d.quit()
	impatience := time.AfterFunc(2*time.Second, d.cancel)
	defer impatience.Stop()
	d.looping.Wait()
	d.cancel()
	d.caching.Wait()
}
