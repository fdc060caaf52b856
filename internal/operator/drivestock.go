package operator

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/driver/stock"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/status"
)

// addStockRunner runs the same loop that cnoctl runs on a laptop.
func addStockRunner(mgr manager.Manager, c *cluster.Cluster, metrics *status.Metrics, opts Options) error {
	return mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		changed := &kube.Signal{}
		if err := c.Watch(ctx, mgr.GetCache(), c.Paced(changed.Raise)); err != nil {
			return err
		}
		err := stock.Drive(log.IntoContext(ctx, opts.Log), c, mgr.GetConfig(), changed, "pod "+opts.Identity, stock.Hooks{
			Metrics: metrics,
			Passed: func(err error) {
				if err != nil {
					opts.Log.Error(err, "advancing the workflow")
				}
			},
		})
		if ctx.Err() != nil {
			return nil //nolint:nilerr // stopping is what was asked for
		}
		return err
	}))
}
