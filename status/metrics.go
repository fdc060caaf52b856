package status

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/cnoctl/cnoctl/machine"
)

// Metrics are the workflow's Prometheus metrics. Every label has a fixed set of values.
type Metrics struct {
	phase, blocked *prometheus.GaugeVec
	phaseSeconds   *prometheus.HistogramVec
	outcomes       *prometheus.CounterVec
}

// NewMetrics registers the metrics.
func NewMetrics(registry prometheus.Registerer) (*Metrics, error) {
	m := &Metrics{
		phase: prometheus.NewGaugeVec(prometheus.GaugeOpts{
			Name: "cnoctl_workflow_phase", Help: "1 for the phase of the running workflow, or of the last.",
		}, []string{"kind", "phase"}),
		blocked: prometheus.NewGaugeVec(prometheus.GaugeOpts{
			Name: "cnoctl_workflow_blocked", Help: "1 while the running workflow needs a person, by cause.",
		}, []string{"cause"}),
		phaseSeconds: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "cnoctl_workflow_phase_duration_seconds", Help: "How long finished phases took.",
			Buckets: prometheus.ExponentialBuckets(0.1, 4, 11),
		}, []string{"kind", "phase"}),
		outcomes: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "cnoctl_workflows_total", Help: "Workflows that have ended, by outcome.",
		}, []string{"kind", "outcome"}),
	}
	for _, collector := range []prometheus.Collector{m.phase, m.blocked, m.phaseSeconds, m.outcomes} {
		if err := registry.Register(collector); err != nil {
			return nil, err
		}
	}
	return m, nil
}

// Moved counts the move that a workflow has just made.
func (m *Metrics) Moved(w *workflow) {
	if n := len(w.Timings); n > 0 {
		m.phaseSeconds.WithLabelValues(w.Kind, string(w.Timings[n-1].Phase)).Observe(w.Timings[n-1].Seconds)
	}
	if w.Phase.Ended() {
		m.outcomes.WithLabelValues(w.Kind, string(w.Phase)).Inc()
	}
}

// Observe sets the gauges.
func (m *Metrics) Observe(s Snapshot) {
	m.phase.Reset()
	m.blocked.Reset()
	w := s.Workflow
	if w == nil {
		return
	}
	for _, phase := range machine.Phases() {
		m.phase.WithLabelValues(w.Kind, string(phase))
	}
	m.phase.WithLabelValues(w.Kind, string(w.Phase)).Set(1)
	if hold := w.Hold(); hold != nil {
		m.blocked.WithLabelValues(hold.Cause).Set(1)
	}
}
