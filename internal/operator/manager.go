package operator

import (
	"context"
	"fmt"
	"net/http"
	"runtime/debug"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/cnoctl/cnoctl/internal/addons"
	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/driver/operands"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/release"
	"github.com/cnoctl/cnoctl/status"
)

// The lease outlasts a restart of the API server, as OpenShift's conventions ask.
const (
	leaseDuration = 137 * time.Second
	renewDeadline = 107 * time.Second
	retryPeriod   = 26 * time.Second
	maxBackoff    = 10 * time.Second
)

// Options configure the operator.
type Options struct {
	// Identity names this instance. Restarted under the same one, it retakes its
	// lease at once; that matters because its node reboots in every migration.
	Identity string
	Release  release.Release
	// Image is the operator's own, which the MTU prober runs.
	Image string
	// SystemCABundle is the file of public CAs. Without one, the cluster's trusted bundle is left as it is.
	SystemCABundle string
	// DriveStock leaves the network to the stock operator, and only advances workflows and runs NetworkChanges.
	DriveStock bool
	// AddonsOnly leaves the network to others, and only deploys add-ons. A cluster that is not OpenShift implies it.
	AddonsOnly bool
	Addons     addons.Release
	// MetricsAddress and ProbeAddress are host:port, or "0" for none.
	MetricsAddress, ProbeAddress string
	// MetricsCertDir holds tls.crt and tls.key, now or later. With it, metrics are served over TLS and to authorized clients only.
	MetricsCertDir string
	// Registry receives the workflow metrics.
	Registry prometheus.Registerer
	Log      logr.Logger
}

// Run runs the operator until the context ends or the lease is lost.
func Run(ctx context.Context, config *rest.Config, opts Options) error {
	addonsClient, err := openAddons(config)
	if err != nil {
		return fmt.Errorf("setting up: %w", err)
	}
	plainKubernetes := !addonsClient.Platform.OpenShift && !opts.DriveStock
	if opts.AddonsOnly || plainKubernetes {
		return runAddonsAlone(ctx, config, addonsClient, opts)
	}
	// The add-ons keep their own client: they look up kinds whose server may hang, and that locks a RESTMapper.
	c, err := cluster.Connect(config)
	if err != nil {
		return fmt.Errorf("setting up: %w", err)
	}
	mgr, err := newManager(config, c, metav1.ObjectMeta{Namespace: names.Namespace, Name: names.OperatorLease}, opts)
	if err != nil {
		return fmt.Errorf("setting up: %w", err)
	}
	if err := addWork(mgr, c, addonsClient, opts); err != nil {
		return fmt.Errorf("setting up: %w", err)
	}
	return mgr.Start(ctx)
}

func addWork(mgr manager.Manager, c *cluster.Cluster, addonsClient *addons.Client, opts Options) error {
	metrics, refreshNetwork, err := networkMetrics(mgr, c, opts)
	if err != nil {
		return err
	}
	refreshes := []refreshFunc{refreshNetwork}
	if !opts.DriveStock {
		refreshAddons, err := addAddonsController(mgr, addonsClient, addons.Native, opts)
		if err != nil {
			return err
		}
		refreshes = append(refreshes, refreshAddons)
	}
	if err := serveMetrics(mgr, opts, refreshes...); err != nil {
		return err
	}
	// The manager's caches cannot be started again, so the process is.
	if err := mgr.Add(manager.RunnableFunc(c.FailOnRestore)); err != nil {
		return err
	}
	if err := addChangesController(mgr, opts); err != nil {
		return err
	}
	if opts.DriveStock {
		return addStockRunner(mgr, c, metrics, opts)
	}
	return addNetworkController(mgr, c, metrics, opts)
}

// newManager uses the scheme and RESTMapper of c, since each copy of them is about half a megabyte.
func newManager(config *rest.Config, c *cluster.Cluster, lease metav1.ObjectMeta, opts Options) (manager.Manager, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1
	leaseConfig := rest.CopyConfig(config)
	leaseConfig.Timeout = renewDeadline / 2 // one hung request must not cost the lease
	leases, err := coordinationclient.NewForConfig(leaseConfig)
	if err != nil {
		return nil, err
	}
	tenure := kube.NewTenure(&resourcelock.LeaseLock{
		LeaseMeta:  lease,
		Client:     cluster.PublishingFormat(leases),
		LockConfig: resourcelock.ResourceLockConfig{Identity: opts.Identity + names.NativeHolderSuffix},
	}, time.Now)
	mgr, err := manager.New(config, manager.Options{
		Scheme:                              c.Live.Scheme(),
		MapperProvider:                      func(*rest.Config, *http.Client) (meta.RESTMapper, error) { return c.Live.RESTMapper(), nil },
		Logger:                              opts.Log,
		Cache:                               cluster.CacheOptions(),
		Metrics:                             metricsserver.Options{BindAddress: "0"}, // serveMetrics serves them
		HealthProbeBindAddress:              opts.ProbeAddress,
		LeaderElection:                      !opts.DriveStock, // that lease is then stock's
		LeaderElectionID:                    lease.Name,
		LeaderElectionResourceLockInterface: tenure,
		BaseContext:                         func() context.Context { return tenure.Bind(context.Background()) },
		LeaderElectionReleaseOnCancel:       true,
		LeaseDuration:                       ptr.To(leaseDuration),
		RenewDeadline:                       ptr.To(renewDeadline),
		RetryPeriod:                         ptr.To(retryPeriod),
	})
	if err != nil {
		return nil, err
	}
	if err := mgr.AddHealthzCheck("ping", healthz.Ping); err != nil {
		return nil, err
	}
	return mgr, mgr.AddReadyzCheck("ping", healthz.Ping)
}

func addNetworkController(mgr manager.Manager, c *cluster.Cluster, metrics *status.Metrics, opts Options) error {
	operandCache, err := c.Informers(mgr.GetConfig(), operands.CacheOptions())
	if err != nil {
		return err
	}
	applier := operands.NewApplier(c)
	r := NewReconciler(c, applier, opts.Release, metrics)
	// An idle process seldom collects garbage, so it would keep the memory of its busiest moment.
	r.workflowEnded = func() { go debug.FreeOSMemory() }
	if err := addControllers(mgr, r, opts); err != nil {
		return err
	}
	if err := mgr.Add(closeWindowsOnStop(c)); err != nil {
		return err
	}
	return addLoop(mgr, "network", r, func(ctx context.Context, wake func()) error {
		pacer := c.Paced(wake)
		r.faults.Notify(pacer.Wake)
		go func() {
			if err := operandCache.Start(ctx); err != nil {
				opts.Log.Error(err, "watching the operands")
			}
		}()
		operandCache.WaitForCacheSync(ctx)
		applier.Listen(operandCache, pacer.Changed)
		return c.Watch(ctx, mgr.GetCache(), pacer)
	})
}

// addLoop adds a controller with a single key, which any of its watches wakes.
func addLoop(mgr manager.Manager, name string, r reconcile.Reconciler, watch func(ctx context.Context, wake func()) error) error {
	loop, err := controller.New(name, mgr, controller.Options{
		Reconciler:         r,
		SkipNameValidation: ptr.To(true), // a test runs several operators in one process
		RateLimiter:        workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](20*time.Millisecond, maxBackoff),
	})
	if err != nil {
		return err
	}
	return loop.Watch(source.Func(func(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
		wake := func() { queue.Add(reconcile.Request{}) }
		wake()
		return watch(ctx, wake)
	}))
}
