package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/sandbox/mco"
	"github.com/cnoctl/cnoctl/internal/sandbox/oracle"
	"github.com/cnoctl/cnoctl/internal/sandbox/probes"
	"github.com/cnoctl/cnoctl/internal/sandbox/seed"
	"github.com/cnoctl/cnoctl/internal/sandbox/sim"
	"github.com/cnoctl/cnoctl/internal/sandbox/stockmodel"
	"github.com/cnoctl/cnoctl/internal/sandbox/workloads"
)

// Cluster is a simulated cluster: its loops, their switches and the hidden truth.
type Cluster struct {
	// Client has no cache.
	Client client.Client

	clock    clock.PassiveClock
	board    *sim.Board
	ledger   *oracle.Ledger
	loops    []*sim.Loop
	kubelets *probes.Kubelets
	// joined counts the nodes added.
	joined atomic.Int32
	// stock is nil without Options.StockModel.
	stock *stockmodel.Model
	// driver is nil if the caller steps the cluster.
	driver *driver
}

// NewCluster seeds a cluster through any client, such as one in memory. Nothing
// moves until the caller calls Step.
func NewCluster(ctx context.Context, c client.Client, clk clock.PassiveClock, opts Options) (*Cluster, error) {
	r, err := opts.Release()
	if err != nil {
		return nil, err
	}
	if err := storeOlderCRD(ctx, c, r); err != nil {
		return nil, err
	}
	cluster, err := seedCluster(ctx, c, c, clk, opts)
	if err != nil {
		return nil, err
	}
	if _, err := cluster.Step(ctx); err != nil {
		return nil, err
	}
	return cluster, nil
}

// seedCluster returns a cluster whose loops will use the cached client.
func seedCluster(ctx context.Context, live, cached client.Client, clk clock.PassiveClock, opts Options) (*Cluster, error) {
	if err := opts.Validate(); err != nil {
		return nil, err
	}
	r, err := opts.Release()
	if err != nil {
		return nil, err
	}
	spec := opts.spec(r)
	if err := seed.Cluster(ctx, live, clk, spec); err != nil {
		return nil, fmt.Errorf("seed the cluster: %w", err)
	}
	ledger := oracle.NewLedger(live, clk, oracle.Options{
		HostMTU: spec.HostMTU, Hosts: opts.Hosts, Hosted: spec.Hosted, ModelessIPsec: !r.HasIPsecModes(),
	})
	env := sim.Env{Client: cached, Clock: clk, Board: sim.NewBoard(), Delays: opts.Delays.Scaled(cmp.Or(opts.RebootTime, time.Second))}
	env.Kubelets = opts.Kubelets
	loops := []*sim.Loop{oracle.Observer(env, ledger)}
	if opts.Kubelets != nil || opts.PodsNeverStart {
		loops = append(loops, probes.RealAgents(env, ledger))
	}
	if !opts.Hosted {
		loops = append(loops, mco.Operator(env), mco.Drain(env, live))
	}
	if !opts.Hosted && !opts.NoMachineControllers {
		loops = append(loops, mco.Template(env, spec.Templates), mco.Render(env), mco.NodeController(env))
	}
	loops = append(loops, mco.Daemon(env, ledger))
	kubelets := probes.New(env, ledger)
	if opts.Kubelets == nil {
		loops = append(loops, workloads.Loop(env, ledger), workloads.Plugin(env, ledger), kubelets.Loop())
	}
	env.Board.Set(func(s *sim.Switches) { s.Held[sim.HopPods] = opts.PodsNeverStart })
	cluster := &Cluster{Client: live, clock: clk, board: env.Board, ledger: ledger, kubelets: kubelets, loops: loops}
	if opts.StockModel {
		cluster.stock = stockmodel.New(env, live, r)
		cluster.loops = append(cluster.loops, cluster.stock.Loop())
	}
	return cluster, nil
}

// Loops returns the loops of a cluster from NewCluster, to be stepped in any order.
func (c *Cluster) Loops() []*sim.Loop { return c.loops }

// Step runs each loop of a cluster from NewCluster once, and returns when the
// next delay ends, or zero if none is running. A write can give other loops
// work at once: the cluster is at rest only after a step that wrote nothing.
func (c *Cluster) Step(ctx context.Context) (time.Time, error) {
	var first time.Time
	var errs []error
	for _, loop := range c.loops {
		next, err := loop.Step(ctx)
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", loop.Hop, err))
		}
		if !next.IsZero() && (first.IsZero() || next.Before(first)) {
			first = next
		}
	}
	return first, errors.Join(errs...)
}

// Stop ends the simulators and leaves the objects. It may be called again.
func (c *Cluster) Stop() {
	if c.driver != nil {
		c.driver.stop()
	}
}

// Attach has real equipment follow the present nodes through their reboots.
func (c *Cluster) Attach(ctx context.Context, hardware oracle.Hardware) error {
	return c.ledger.Attach(ctx, hardware)
}

// Boots returns every reboot, in the order they started.
func (c *Cluster) Boots() []Boot { return c.ledger.Boots() }

// Reboots counts the reboots begun by each present Linux node, zeros included.
func (c *Cluster) Reboots() map[string]int { return c.ledger.Reboots() }

// Machines returns what each present Linux node last booted with.
func (c *Cluster) Machines() map[string]Machine { return c.ledger.Machines() }

// Violations describes each way so far in which a real cluster would have lost
// packets or failed to start its network.
func (c *Cluster) Violations() []string { return c.ledger.Violations() }
