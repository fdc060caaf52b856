package status

import (
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

func TestThePhaseThatAnAbortCutShortIsCounted(t *testing.T) {
	metrics, err := NewMetrics(prometheus.NewRegistry())
	if err != nil {
		t.Fatal(err)
	}
	metrics.Moved(&machine.Record[migrations.Plan]{Phase: machine.Rendering, PhaseSince: time.Unix(1, 0), Timings: []machine.Timing{
		{Phase: machine.RollingOut}, {Phase: machine.WaitingForMachines}, {Phase: machine.Validating, Back: true},
	}})
	series := make(chan prometheus.Metric, len(machine.Phases()))
	metrics.phaseSeconds.Collect(series)
	if phases := len(series); phases != 2 {
		t.Errorf("%d phases were counted, want WaitingForMachines and Validating", phases)
	}
}
