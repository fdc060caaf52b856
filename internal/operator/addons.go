package operator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/cnoctl/cnoctl/internal/addons"
	"github.com/cnoctl/cnoctl/internal/addons/api"
	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/operator/controllers"
)

func openAddons(config *rest.Config) (*addons.Client, error) {
	c, err := cluster.Connect(config)
	if err != nil {
		return nil, err
	}
	return addons.Open(c)
}

// addAddonsController returns the function that refreshes the add-ons' gauges.
func addAddonsController(mgr manager.Manager, c *addons.Client, as addons.Who, opts Options) (refreshFunc, error) {
	metrics, refresh, err := addonsMetrics(c, opts)
	if err != nil {
		return nil, err
	}
	watcher, err := metadata.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return nil, err
	}
	informers, err := c.Cluster.Informers(mgr.GetConfig(), addons.CacheOptions())
	if err != nil {
		return nil, err
	}
	object := controllers.Named(api.Group, api.Plural, "", names.Singleton)
	object.Optional = true
	watches := []controllers.Watch{object, controllers.Named("", "configmaps", names.AddonsNamespace, names.AddonsRecord)}
	if c.Platform.OpenShift {
		watches = append(watches, controllers.Named("", "configmaps", names.Namespace, names.AppliedConfigMap))
	}
	r := addons.NewReconciler(c, as, cmp.Or(opts.Addons, addons.ReleaseFrom(func(string) string { return "" })))
	r.Metrics = metrics
	return refresh, addLoop(mgr, "addons", r, func(ctx context.Context, wake func()) error {
		errs := []error{kube.StartInformers(ctx, informers)}
		r.Operands.Watch(informers, wake)
		for _, watch := range watches {
			errs = append(errs, watch.Start(ctx, watcher, wake))
		}
		return errors.Join(errs...)
	})
}

var errNowOpenShift = errors.New("the cluster now serves OpenShift's Network kinds; start again, to run its network too")

// runAddonsAlone has a lease of its own, since the network's may be the stock operator's.
func runAddonsAlone(ctx context.Context, config *rest.Config, addonsClient *addons.Client, opts Options) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if !opts.AddonsOnly {
		opts.Log.Info("this cluster is not OpenShift, so only add-ons are deployed")
		// An OpenShift cluster that is being installed can look the same for a moment.
		go wait.UntilWithContext(ctx, func(context.Context) {
			if now, err := addons.Open(addonsClient.Cluster); err == nil && now.Platform.OpenShift {
				stop(errNowOpenShift)
			}
		}, 10*time.Second)
	}
	mgr, err := newAddonsManager(ctx, config, addonsClient, opts)
	if err != nil {
		return fmt.Errorf("setting up: %w", err)
	}
	err = mgr.Start(ctx)
	if errors.Is(context.Cause(ctx), errNowOpenShift) {
		return errNowOpenShift
	}
	return err
}

func newAddonsManager(ctx context.Context, config *rest.Config, c *addons.Client, opts Options) (manager.Manager, error) {
	mgr, err := newManager(config, c.Cluster, metav1.ObjectMeta{Namespace: names.AddonsNamespace, Name: names.AddonsLease}, opts)
	if err != nil {
		return nil, err
	}
	if err := c.CreateNamespace(ctx); err != nil {
		return nil, err
	}
	refresh, err := addAddonsController(mgr, c, addons.Alone, opts)
	if err != nil {
		return nil, err
	}
	return mgr, serveMetrics(mgr, opts, refresh)
}
