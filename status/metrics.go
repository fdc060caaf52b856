package status

import (
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
)

// The add-ons' metrics have names of their own. Both sorts of workflow can run at
// once, and a query that sums or joins the network's series must not meet the add-ons'.
const (
	networkPrefix = "cnoctl_"
	addonsPrefix  = "cnoctl_addons_"
)

// Metrics are the workflow's Prometheus metrics. No label names a node or a workflow,
// so the number of series does not grow with the cluster or with time.
type Metrics struct {
	seriesOf     func(Reading) series
	gauges       gauges
	phaseSeconds *prometheus.HistogramVec
	outcomes     *prometheus.CounterVec
}

// NewMetrics registers the metrics of the network's workflows.
func NewMetrics(registry prometheus.Registerer) (*Metrics, error) {
	return register(registry, networkPrefix, Reading.series)
}

// NewAddonsMetrics registers the metrics of the add-ons' workflows. Of a Reading, they use Time and Workflow.
func NewAddonsMetrics(registry prometheus.Registerer) (*Metrics, error) {
	return register(registry, addonsPrefix, Reading.addonsSeries)
}

func register(registry prometheus.Registerer, prefix string, seriesOf func(Reading) series) (*Metrics, error) {
	m := &Metrics{
		seriesOf: seriesOf,
		phaseSeconds: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: prefix + "workflow_phase_duration_seconds", Help: "How long finished phases took.",
			Buckets: prometheus.ExponentialBuckets(0.1, 4, 11),
		}, []string{"kind", "phase"}),
		outcomes: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: prefix + "workflows_total", Help: "Workflows that have ended, by outcome.",
		}, []string{"kind", "outcome"}),
	}
	for _, collector := range []prometheus.Collector{&m.gauges, m.phaseSeconds, m.outcomes} {
		if err := registry.Register(collector); err != nil {
			return nil, err
		}
	}
	return m, nil
}

// Moved counts the move that a workflow has just made.
func (m *Metrics) Moved(w *workflow) {
	uncounted := min(len(w.Timings), 1)
	// An abort is cnoctl's move, so the phase that it cut short is counted with the first of the way back.
	n := len(w.Timings)
	justTurnedBack := n > 1 && w.Timings[n-1].Back && !w.Timings[n-2].Back
	if justTurnedBack {
		uncounted = 2
	}
	for _, timing := range w.Timings[n-uncounted:] {
		m.phaseSeconds.WithLabelValues(w.Kind, string(timing.Phase)).Observe(timing.Seconds)
	}
	if w.Phase.Ended() {
		m.outcomes.WithLabelValues(w.Kind, string(w.Phase)).Inc()
	}
}

// Observe replaces every gauge.
func (m *Metrics) Observe(r Reading) { m.gauges.present.Store(new(m.seriesOf(r))) }

// gauges are replaced as a whole, so that no scrape sees parts of two readings.
type gauges struct{ present atomic.Pointer[series] }

// Describe describes nothing, which lets the set of series change.
func (*gauges) Describe(chan<- *prometheus.Desc) {}

// Collect sends the series of the last reading.
func (g *gauges) Collect(out chan<- prometheus.Metric) {
	if present := g.present.Load(); present != nil {
		for _, metric := range *present {
			out <- metric
		}
	}
}
