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

func addAddonsController(mgr manager.Manager, site *addons.Client, as addons.Who, opts Options) error {
	watcher, err := metadata.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return err
	}
	informers, err := site.Cluster.Informers(mgr.GetConfig(), addons.CacheOptions())
	if err != nil {
		return err
	}
	object := controllers.Named(api.Group, api.Plural, "", names.Singleton)
	object.Optional = true
	watches := []controllers.Watch{object, controllers.Named("", "configmaps", names.AddonsNamespace, names.AddonsRecord)}
	if site.Platform.OpenShift {
		watches = append(watches, controllers.Named("", "configmaps", names.Namespace, names.AppliedConfigMap))
	}
	r := addons.NewReconciler(site, as, cmp.Or(opts.Addons, addons.ReleaseFrom(func(string) string { return "" })))
	return addLoop(mgr, "addons", r, func(ctx context.Context, wake func()) error {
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
func runAddonsAlone(ctx context.Context, config *rest.Config, site *addons.Client, opts Options) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if !opts.AddonsOnly {
		opts.Log.Info("this cluster is not OpenShift, so only add-ons are deployed")
		// An OpenShift cluster that is being installed can look the same for a moment.
		go wait.UntilWithContext(ctx, func(context.Context) {
			if now, err := addons.Open(site.Cluster); err == nil && now.Platform.OpenShift {
				stop(errNowOpenShift)
			}
		}, 10*time.Second)
	}
	mgr, err := newManager(config, site.Cluster, metav1.ObjectMeta{Namespace: names.AddonsNamespace, Name: names.AddonsLease}, opts)
	if err == nil {
		err = errors.Join(site.CreateNamespace(ctx), addAddonsController(mgr, site, addons.Alone, opts))
	}
	if err != nil {
		return fmt.Errorf("setting up: %w", err)
	}
	if err := mgr.Start(ctx); !errors.Is(context.Cause(ctx), errNowOpenShift) {
		return err
	}
	return errNowOpenShift
}
