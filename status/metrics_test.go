package status

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/cnoctl/cnoctl/internal/testutil/golden"
	rt "github.com/cnoctl/cnoctl/internal/workflow/store/storetest"
	"github.com/cnoctl/cnoctl/machine"
)

func newMetrics(t *testing.T) (*Metrics, *prometheus.Registry) {
	registry := prometheus.NewRegistry()
	metrics, err := NewMetrics(registry)
	rt.Must(t, err)
	return metrics, registry
}

// nonZero gives the series that are not zero, by short name and label values. Times count from rt.Now.
func nonZero(t *testing.T, registry *prometheus.Registry) map[string]float64 {
	families, err := registry.Gather()
	rt.Must(t, err)
	values := map[string]float64{}
	for _, family := range families {
		for _, m := range family.GetMetric() {
			value := m.GetGauge().GetValue() + m.GetCounter().GetValue() + float64(m.GetHistogram().GetSampleCount())
			if value == 0 {
				continue
			}
			name, isTime := strings.CutSuffix(strings.TrimPrefix(family.GetName(), "cnoctl_"), "_timestamp_seconds")
			if isTime {
				value -= float64(rt.Now().Unix())
			}
			for _, label := range m.GetLabel() {
				name += " " + label.GetValue()
			}
			values[name] = value
		}
	}
	return values
}

func gaugesOf(t *testing.T, r Reading) map[string]float64 {
	metrics, registry := newMetrics(t)
	metrics.Observe(r)
	return nonZero(t, registry)
}

func after(seconds int) time.Time { return rt.Now().Add(time.Duration(seconds) * time.Second) }

func TestMetricsShowOnlyThePresent(t *testing.T) {
	metrics, registry := newMetrics(t)
	w := migration(t, 1, machine.WaitingForMachines)
	for w.Step != 2 || w.Phase != machine.WaitingForMachines {
		rt.Must(t, w.Advance(after(100)))
	}
	w.Wait("worker 1/3", "1", nil, after(110))
	w.Wait("worker 1/3", "1", &machine.Mark{Cause: "PoolPaused"}, after(120))
	metrics.Observe(Reading{Time: after(130), Workflow: w, Unfinished: true, Pools: []Pool{{"worker", 3, 1}}})
	want := map[string]float64{
		"cluster_read": 130, "migration_unfinished": 1, "pool_machines worker": 3, "pool_updated_machines worker": 1,
		"workflow_phase MTUMigration WaitingForMachines": 1, "workflow_phase_spent_seconds MTUMigration WaitingForMachines": 130,
		"workflow_step MTUMigration": 2, "workflow_steps MTUMigration": 2, "workflow_last_progress MTUMigration": 110,
		"workflow_blocked PoolPaused": 1, "workflow_blocked_since PoolPaused": 120,
	}
	if diff := cmp.Diff(want, nonZero(t, registry)); diff != "" {
		t.Error(diff)
	}

	for !w.Phase.Ended() {
		rt.Must(t, w.Advance(after(140)))
		metrics.Moved(w)
	}
	metrics.Observe(Reading{Time: after(999), Workflow: w})
	want = map[string]float64{
		"cluster_read": 999, "workflow_phase MTUMigration Succeeded": 1, "workflows_total MTUMigration Succeeded": 1,
		"workflow_phase_spent_seconds MTUMigration WaitingForMachines":    140,
		"workflow_phase_duration_seconds MTUMigration WaitingForMachines": 1,
		"workflow_phase_duration_seconds MTUMigration Finalizing":         1,
	}
	if diff := cmp.Diff(want, nonZero(t, registry)); diff != "" {
		t.Error(diff)
	}
}

func TestAMachineThatMovesIsProgressOnlyForAWorkflowThatReboots(t *testing.T) {
	for want, w := range map[float64]*workflow{
		50: migration(t, 1, machine.WaitingForMachines),
		0:  rt.At(t, rt.Spec(1400, rt.Debug), 1, machine.RollingOut),
	} {
		got, found := gaugesOf(t, Reading{Time: after(60), Workflow: w, MachinesMovedAt: after(50)})["workflow_last_progress "+w.Kind]
		if !found || got != want {
			t.Errorf("%s last moved at %v, want %v", w.Kind, got, want)
		}
	}
}

func TestPoolsPastTheLargestAreSummed(t *testing.T) {
	reading := Reading{Time: rt.Now()}
	for i := range 100 {
		reading.Pools = append(reading.Pools, Pool{Name: fmt.Sprint("pool-", i+1), Machines: i + 1, Updated: 1})
	}
	got := gaugesOf(t, reading)
	if len(got) != 1+2*31 || got["pool_machines pool-71"] != 71 || got["pool_machines (other)"] != 70*71/2 || got["pool_updated_machines (other)"] != 70 {
		t.Errorf("got %v", got)
	}
}

func TestAnAddonsWorkflowChangesNoSeriesOfTheNetwork(t *testing.T) {
	network, registry := newMetrics(t)
	addons, err := NewAddonsMetrics(registry)
	rt.Must(t, err)
	network.Observe(Reading{Time: after(10), Workflow: migration(t, 1, machine.WaitingForMachines)})
	before := nonZero(t, registry)

	addons.Moved(migration(t, 2, machine.Succeeded))
	addons.Observe(Reading{Time: after(20), Workflow: blocked(t), Unfinished: true})
	got := nonZero(t, registry)
	if got["addons_read"] != 20 || got["addons_workflows_total MTUMigration Succeeded"] != 1 {
		t.Errorf("got %v", got)
	}
	maps.DeleteFunc(got, func(name string, _ float64) bool { return strings.HasPrefix(name, "addons_") })
	if diff := cmp.Diff(before, got); diff != "" {
		t.Error(diff)
	}
}

// reference returns a table row for every metric, by name.
func reference(t *testing.T) map[string]string {
	metrics, registry := newMetrics(t)
	metrics.Moved(migration(t, 2, machine.Succeeded))
	metrics.Observe(Reading{Workflow: blocked(t), Pools: []Pool{{Name: "worker"}}})
	addons, err := NewAddonsMetrics(registry)
	rt.Must(t, err)
	addons.Moved(migration(t, 2, machine.Succeeded))
	addons.Observe(Reading{Workflow: blocked(t)})
	families, err := registry.Gather()
	rt.Must(t, err)
	rows := map[string]string{}
	for _, family := range families {
		var labels []string
		for _, label := range family.GetMetric()[0].GetLabel() {
			labels = append(labels, "`"+label.GetName()+"`")
		}
		rows[family.GetName()] = fmt.Sprintf("| `%s` | %s | %s | %s |\n",
			family.GetName(), strings.ToLower(family.GetType().String()), strings.Join(labels, ", "), strings.TrimSuffix(family.GetHelp(), "."))
	}
	return rows
}

func TestGeneratedMetricsReference(t *testing.T) {
	golden.Section(t, "../docs/reference/monitoring.md",
		"| Metric | Type | Labels | Meaning |\n|---|---|---|---|\n"+strings.Join(slices.Sorted(maps.Values(reference(t))), ""))
}

func TestTheAlertsAndTheDashboardNameOnlyMetricsThatExist(t *testing.T) {
	known := reference(t)
	for _, path := range []string{"../manifests/monitoring/base/alerts.yaml", "../manifests/monitoring/dashboard.json"} {
		text, err := os.ReadFile(path)
		rt.Must(t, err)
		used := regexp.MustCompile(`(cnoctl_\w+?)(_sum|_count)?\b`).FindAllStringSubmatch(string(text), -1)
		if len(used) == 0 {
			t.Errorf("%s names no metric", path)
		}
		for _, match := range used {
			if known[match[1]] == "" {
				t.Errorf("%s names %s", path, match[0])
			}
		}
	}
}
