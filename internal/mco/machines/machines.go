// Package machines makes the writes that a workflow needs on the machines' side: it pauses
// pools, keeps our MachineConfigs, and notes boot IDs. Package mco judges what they lead to.
package machines

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/mco"
)

// Client reaches a cluster's machines, in the same way under either network operator.
type Client struct {
	// Live reads from the API server, and writes. Cached may lag.
	Live     client.Client
	Cached   client.Reader
	Observer *mco.Observer
}

// Machines reads the machines' state from the cache.
func (c Client) Machines(ctx context.Context) (*mco.Snapshot, error) {
	return c.Observer.Observe(ctx, c.Cached)
}

// FreshMachines reads the machines' state from the API server.
func (c Client) FreshMachines(ctx context.Context) (*mco.Snapshot, error) {
	return c.Observer.Observe(ctx, c.Live)
}
