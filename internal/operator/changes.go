package operator

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/operator/changes"
)

// addChangesController runs NetworkChanges. In our own operator it starts only in the leader.
func addChangesController(mgr manager.Manager, opts Options) error {
	mode := cluster.Native
	if opts.DriveStock {
		mode = cluster.Stock
	}
	return mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		return changes.Run(log.IntoContext(ctx, opts.Log.WithName("changes")), mgr.GetConfig(), mode, "pod "+opts.Identity)
	}))
}
