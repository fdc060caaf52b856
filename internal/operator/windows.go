package operator

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/workflow"
)

// closeWindowsOnStop pauses the pools that have windows when the operator stops, since
// nobody knows when it will be back. It runs only in the leader, and ends before the lease is released.
func closeWindowsOnStop(c *cluster.Cluster) manager.RunnableFunc {
	return func(ctx context.Context) error {
		<-ctx.Done()
		return workflow.CloseWindows(ctx, c)
	}
}
