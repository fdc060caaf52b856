package safety_test

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/driver/operands"
	"github.com/cnoctl/cnoctl/internal/driver/stock"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/operator"
	"github.com/cnoctl/cnoctl/internal/release"
	"github.com/cnoctl/cnoctl/internal/sandbox/memory"
	"github.com/cnoctl/cnoctl/status"
)

var errUnavailable = apierrors.NewServiceUnavailable("the API server is away")

// product starts our programs on one store.
type product struct {
	store   *memory.Store
	now     func() time.Time
	mode    mode
	release string
	// intercept sees each request of a process that is alive; nil lets all through.
	intercept func(*process, memory.Request, func(*memory.Store) error) error
	// runner is the operator or, beside stock, the cnoctl that follows the workflow.
	runner *process
}

// process is one run of a program. A dead one gets nothing through, so nothing that it goes on to do counts.
type process struct {
	name    string
	cluster *cluster.Cluster
	pass    func(context.Context) error
	dead    bool
	// deposed is set once its Lease has run out.
	deposed bool
	// lagging has, by kind, the past at which an informer has stopped.
	lagging map[string]*memory.Store
}

const commandName = "cnoctl"

func (p *product) start(name string) *process {
	proc := &process{name: name, lagging: map[string]*memory.Store{}}
	live := p.store.Through(func(r memory.Request, serve func(*memory.Store) error) error {
		switch {
		case proc.dead:
			return errUnavailable
		case p.intercept == nil:
			return serve(p.store)
		}
		return p.intercept(proc, r, serve)
	})
	proc.cluster = cluster.New(memory.AsAdmin(live), p.now)
	return proc
}

func (p *product) startRunner(name string) *process {
	proc := p.start(name)
	cached := memory.Informers(p.store.Through(func(r memory.Request, serve func(*memory.Store) error) error {
		if past := proc.lagging[r.Kind.Kind]; past != nil {
			return serve(past)
		}
		return serve(p.store)
	}))
	proc.cluster.Cached = cached
	if p.mode == besideStock {
		proc.pass = proc.underLease(p.following(proc.cluster))
		return proc
	}
	applier := operands.NewApplier(proc.cluster)
	applier.Watch(cached, func() {})
	metrics, err := status.NewMetrics(prometheus.NewRegistry())
	utilruntime.Must(err)
	release := release.From(func(string) string { return "" })
	release.Version = p.release
	reconciler := operator.NewReconciler(proc.cluster, applier, release, metrics)
	proc.pass = proc.underLease(func(ctx context.Context) error {
		_, err := reconciler.Reconcile(ctx, reconcile.Request{})
		return err
	})
	return proc
}

// underLease binds passes to a Lease, as both runners do. It holds until the process is deposed.
func (p *process) underLease(pass func(context.Context) error) func(context.Context) error {
	tenure := kube.NewTenure(freeLock{}, func() time.Time {
		if p.deposed {
			return time.Time{}.Add(absence)
		}
		return time.Time{}
	})
	utilruntime.Must(tenure.Update(context.Background(), resourcelock.LeaderElectionRecord{LeaseDurationSeconds: 15}))
	return func(ctx context.Context) error { return pass(tenure.Bind(ctx)) }
}

// freeLock is a Lease that nobody else wants.
type freeLock struct{ resourcelock.Interface }

func (freeLock) Identity() string { return "" }

func (freeLock) Update(context.Context, resourcelock.LeaderElectionRecord) error { return nil }

// following is cnoctl beside stock. It settles the last workflow, and makes passes only from the start of one to its end.
func (p *product) following(c *cluster.Cluster) func(context.Context) error {
	settled, attached := false, false
	return func(ctx context.Context) error {
		if !settled {
			if err := command(nothing).run(ctx, c); err != nil {
				return err
			}
			settled = true
		}
		if !attached && !readRecords(p.store).current().running() {
			return nil
		}
		err := stock.Pass(ctx, c, nil)
		if attached = err != nil || readRecords(p.store).current().running(); !attached {
			// As cnoctl does on its way out, whatever comes of it.
			_ = errors.Join(c.Prover.Stop(ctx), c.Changer.Stop(ctx))
		}
		return err
	}
}

// work has the runner, started if need be, make passes until one writes nothing. It returns the last pass's error.
func (p *product) work(ctx context.Context) (err error) {
	if p.runner == nil || p.runner.dead {
		p.runner = p.startRunner("runner")
	}
	const most = 10
	for range most {
		before := p.store.Revision()
		if err = p.runner.pass(ctx); p.runner.dead || p.store.Revision() == before {
			return err
		}
	}
	return errors.Join(err, errors.New("the runner keeps writing"))
}

// run runs a command as far as the point where it would follow the workflow.
func (c command) run(ctx context.Context, on *cluster.Cluster) error {
	session, err := control.Attach(ctx, on, &rest.Config{Host: "memory"})
	if err != nil {
		return err
	}
	if err := session.Settle(ctx); err != nil {
		return err
	}
	return c(ctx, session)
}
