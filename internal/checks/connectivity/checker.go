// Package connectivity is network diagnostics: a pod that dials others, and records what it could reach.
package connectivity

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/go-logr/logr"
	checkv1 "github.com/openshift/api/operatorcontrolplane/v1alpha1"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/kube"
)

const (
	interval   = time.Minute
	namePrefix = "network-check-source-to-"
	// ownLabel marks the checks that a Checker made. It touches no others.
	ownLabel = "cnoctl.io/connectivity-check"
	// maxUnsaved bounds the results of one target that wait for the API server.
	maxUnsaved = 2 * kept
)

// Checker dials the targets, and keeps a PodNetworkConnectivityCheck for each.
type Checker struct {
	api            client.Client
	namespace, pod string
	discover       func(context.Context) (Targets, error)
	now            func() time.Time

	// Both outlast an outage of the API server, which is when they matter most.
	targets Targets
	unsaved map[string][]checkv1.LogEntry

	registry    *prometheus.Registry
	count       *prometheus.CounterVec
	up, latency *prometheus.GaugeVec
}

// NewChecker returns a Checker that runs in the named pod.
func NewChecker(
	api client.Client, namespace, pod string, discover func(context.Context) (Targets, error), now func() time.Time,
) *Checker {
	gauge := func(name, help string) *prometheus.GaugeVec {
		opts := prometheus.GaugeOpts{Name: "pod_network_connectivity_check_" + name, Help: help}
		return prometheus.NewGaugeVec(opts, []string{"checkName"})
	}
	c := &Checker{
		api: api, namespace: namespace, pod: pod, discover: discover, now: now,
		unsaved: map[string][]checkv1.LogEntry{}, registry: prometheus.NewRegistry(),
		up:      gauge("reachable", "1 if the last attempt connected, else 0."),
		latency: gauge("duration_seconds", "How long the last attempt took."),
		count: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "pod_network_connectivity_check_attempts_total", Help: "Attempts to connect.",
		}, []string{"checkName", "success"}),
	}
	c.registry.MustRegister(c.count, c.up, c.latency)
	return c
}

// Handler serves /metrics and /healthz.
func (c *Checker) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/metrics", promhttp.HandlerFor(c.registry, promhttp.HandlerOpts{}))
	mux.Handle("/healthz", Answer())
	return mux
}

// Run makes a round of checks every minute until the context ends.
func (c *Checker) Run(ctx context.Context, log logr.Logger) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if err := c.round(ctx); err != nil && ctx.Err() == nil {
			log.Error(err, "checking connectivity")
		}
	}, interval)
}

func (c *Checker) round(ctx context.Context) error {
	targets, err := c.discover(ctx)
	if err == nil {
		c.retarget(targets)
	} else if c.targets == nil {
		return err
	}
	names := slices.Sorted(maps.Keys(c.targets))
	results := make([]checkv1.LogEntry, len(names))
	var dials sync.WaitGroup
	for i, name := range names {
		dials.Go(func() { results[i] = dial(ctx, c.targets[name], c.now) })
	}
	dials.Wait()
	for i, name := range names {
		c.observe(name, results[i])
	}
	return errors.Join(err, c.save(ctx))
}

func (c *Checker) retarget(targets Targets) {
	next := Targets{}
	for name, address := range targets {
		next[namePrefix+name] = address
	}
	for name := range c.targets {
		if next[name] == "" {
			delete(c.unsaved, name)
			c.count.DeletePartialMatch(prometheus.Labels{"checkName": name})
			c.up.DeleteLabelValues(name)
			c.latency.DeleteLabelValues(name)
		}
	}
	c.targets = next
}

func (c *Checker) observe(name string, result checkv1.LogEntry) {
	up := 0.0
	if result.Success {
		up = 1
	}
	c.up.WithLabelValues(name).Set(up)
	c.latency.WithLabelValues(name).Set(result.Latency.Seconds())
	c.count.WithLabelValues(name, strconv.FormatBool(result.Success)).Inc()
	if queue := c.unsaved[name]; len(queue) == 0 || queue[len(queue)-1].Reason != result.Reason {
		c.unsaved[name] = append(queue[max(0, len(queue)+1-maxUnsaved):], result)
	}
}

// save writes the results. Without the CRD there are only the metrics.
func (c *Checker) save(ctx context.Context) error {
	var list checkv1.PodNetworkConnectivityCheckList
	if err := c.api.List(ctx, &list, client.InNamespace(c.namespace), client.HasLabels{ownLabel}); kube.Absent(err) {
		return nil
	} else if err != nil {
		return fmt.Errorf("listing the checks: %w", err)
	}
	var first error
	stored := map[string]*checkv1.PodNetworkConnectivityCheck{}
	for _, check := range list.Items {
		stored[check.Name] = &check
		if c.targets[check.Name] == "" {
			first = cmp.Or(first, client.IgnoreNotFound(c.api.Delete(ctx, &check)))
		}
	}
	for name := range c.targets {
		if err := c.saveOne(ctx, name, stored[name]); err != nil {
			first = cmp.Or(first, fmt.Errorf("writing check %s: %w", name, err))
		} else {
			delete(c.unsaved, name)
		}
	}
	return first
}

func (c *Checker) saveOne(ctx context.Context, name string, check *checkv1.PodNetworkConnectivityCheck) error {
	var err error
	spec := checkv1.PodNetworkConnectivityCheckSpec{SourcePod: c.pod, TargetEndpoint: c.targets[name]}
	if check == nil {
		check = &checkv1.PodNetworkConnectivityCheck{
			ObjectMeta: metav1.ObjectMeta{Namespace: c.namespace, Name: name, Labels: map[string]string{ownLabel: "true"}},
			Spec:       spec,
		}
		err = c.api.Create(ctx, check)
	} else if check.Spec != spec {
		check.Spec = spec
		err = c.api.Update(ctx, check)
	}
	changed := false
	for _, result := range c.unsaved[name] {
		changed = record(&check.Status, result) || changed
	}
	if err != nil {
		return err
	}
	if !changed {
		return nil
	}
	return c.api.Status().Update(ctx, check)
}
