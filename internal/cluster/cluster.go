// Package cluster is how the operator and the CLI read a cluster, and write to the two Network objects.
package cluster

import (
	"cmp"
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/internal/mco/machines"
	"github.com/cnoctl/cnoctl/internal/workflow/live"
	"github.com/cnoctl/cnoctl/internal/workflow/proofs"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
)

// Cluster is a connection to one cluster.
type Cluster struct {
	// Live reads from the API server, and writes.
	Live client.Client
	// Cached may lag. It is Live until Watch is called.
	Cached client.Reader
	Store  *store.Store
	Now    func() time.Time
	// Prover holds the survey that this process has under way, if it is the runner.
	Prover *proofs.Prover
	// Changer likewise holds the stage of a live change.
	Changer *live.Changer

	observer *mco.Observer
	skew     *skew
}

// New returns a Cluster over a client that does not cache.
func New(api client.Client, now func() time.Time) *Cluster {
	api = kube.Fenced(api, kube.CheckLease)
	c := &Cluster{Live: api, Cached: api, Store: store.NewStore(api), Now: now, observer: mco.NewObserver(api), skew: &skew{}}
	c.Store.FindReader, c.Prover, c.Changer = c.findReader, proofs.NewProver(api, now), live.NewChanger(api, now)
	return c
}

// NextLook is how soon a runner should make its next pass for the sake of pods that no watch shows; 0 if it need not.
func (c *Cluster) NextLook() time.Duration { return cmp.Or(c.Prover.NextLook(), c.Changer.NextLook()) }

// MachineClient reaches the machines over this connection.
func (c *Cluster) MachineClient() machines.Client {
	return machines.Client{Live: c.Live, Cached: c.Cached, Observer: c.observer}
}

// Machines reads the machines' state from the cache.
func (c *Cluster) Machines(ctx context.Context) (*mco.Snapshot, error) {
	return c.observer.Observe(ctx, c.Cached)
}

// FreshMachines reads the machines' state from the API server.
func (c *Cluster) FreshMachines(ctx context.Context) (*mco.Snapshot, error) {
	return c.observer.Observe(ctx, c.Live)
}

// UserIPsec reports whether the user's own MachineConfigs supply IPsec host support.
func (c *Cluster) UserIPsec(ctx context.Context) (bool, error) {
	return c.observer.UserIPsec(ctx, c.Cached)
}

// RebootExemption reports a node disruption policy under which a migration would reboot nothing.
func (c *Cluster) RebootExemption(ctx context.Context) (*mco.Block, error) {
	return c.observer.RebootExemption(ctx)
}

// ActingOn returns a connection that writes only while a reading of the records is still current.
// A process may be held up between any two writes, and the workflow paused, aborted or ended meanwhile.
func (c *Cluster) ActingOn(view *View) *Cluster {
	acting := *c
	acting.Live = kube.Fenced(c.Live, func(ctx context.Context) error { return view.Records.CheckFresh(ctx) })
	return &acting
}

// RestartedWithoutReboot returns the nodes on which ovnkube has restarted since a time, and that have not rebooted.
func (c *Cluster) RestartedWithoutReboot(ctx context.Context, since time.Time) []string {
	return c.observer.RestartedWithoutReboot(ctx, since, c.Now())
}
