package operator

import (
	"context"
	"net/http"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/cnoctl/cnoctl/internal/addons"
	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/workflow"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/status"
)

// scrapePatience is for each of checking the client and reading the cluster. Prometheus waits ten seconds in all.
const scrapePatience = 4 * time.Second

// refreshFunc reads the cluster, and replaces one set of gauges.
type refreshFunc func(context.Context) error

// networkMetrics registers the metrics of the network's workflows.
func networkMetrics(mgr manager.Manager, c *cluster.Cluster, opts Options) (*status.Metrics, refreshFunc, error) {
	metrics, err := status.NewMetrics(opts.Registry)
	if err != nil {
		return nil, nil, err
	}
	// With the workflow's own Store, a scrape could make one of its reads look stale.
	source := cluster.New(c.Live, c.Now)
	source.Cached = mgr.GetCache()
	return metrics, func(ctx context.Context) error {
		reading, err := read(ctx, source)
		if err != nil {
			return err
		}
		metrics.Observe(reading)
		return nil
	}, nil
}

// addonsMetrics registers the metrics of the add-ons' workflows.
func addonsMetrics(c *addons.Client, opts Options) (*status.Metrics, refreshFunc, error) {
	metrics, err := status.NewAddonsMetrics(opts.Registry)
	if err != nil {
		return nil, nil, err
	}
	source := addons.NewClient(c.Cluster, c.Platform) // a Store of its own, as for the network
	return metrics, func(ctx context.Context) error {
		records, err := source.Records(ctx)
		if err != nil {
			return err
		}
		metrics.Observe(status.Reading{Time: c.Cluster.Now(), Workflow: addons.Outline(records.Current)})
		return nil
	}, nil
}

// serveMetrics adds the metrics' server. The gauges are read at each scrape, so
// they stay true while the work is stuck or another runner holds the lease.
func serveMetrics(mgr manager.Manager, opts Options, refreshes ...refreshFunc) error {
	secure := opts.MetricsCertDir != ""
	options := metricsserver.Options{
		BindAddress: opts.MetricsAddress, SecureServing: secure, TLSOpts: tlsOptions(opts.MetricsCertDir),
	}
	options.FilterProvider = func(config *rest.Config, _ *http.Client) (metricsserver.Filter, error) {
		return func(_ logr.Logger, serve http.Handler) (http.Handler, error) {
			serve = afterReading(refreshes, opts.Log, serve)
			if secure {
				return onlyAuthorized(config, opts.Log, serve)
			}
			return serve, nil
		}, nil
	}
	server, err := metricsserver.NewServer(options, mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return err
	}
	if server == nil {
		return nil // the address is "0"
	}
	return mgr.Add(server)
}

// afterReading serves the last good reading of whatever cannot be read.
func afterReading(refreshes []refreshFunc, log logr.Logger, serve http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), scrapePatience)
		defer cancel()
		for _, refresh := range refreshes {
			if err := refresh(ctx); err != nil && !store.Raced(err) {
				log.Error(err, "reading the cluster for metrics")
			}
		}
		serve.ServeHTTP(w, r)
	})
}

func read(ctx context.Context, c *cluster.Cluster) (status.Reading, error) {
	records, err := c.Store.Open(ctx)
	if err != nil {
		return status.Reading{}, err
	}
	machines, err := c.Machines(ctx)
	if err != nil {
		return status.Reading{}, err
	}
	reading := status.Reading{
		Time: c.Now(), Workflow: records.Current, MachinesMovedAt: machines.LastProgress(),
		Unfinished: config.Migrating(records.Applied) || len(machines.MixedPools()) > 0,
	}
	for _, pool := range machines.Progress(workflow.MachineGoal(records.Current)) {
		reading.Pools = append(reading.Pools, status.Pool{Name: pool.Name, Machines: pool.Total, Updated: pool.Done})
	}
	return reading, nil
}
