package control

import (
	"strings"
	"testing"
	"time"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

func TestThePlanSaysWhatPausedPoolsBring(t *testing.T) {
	ordered, nightly := machine.Schedule{Order: []string{"canary"}}, machine.Schedule{Windows: []string{"Mon 22:00-02:00"}}
	for _, c := range []struct {
		schedule machine.Schedule
		release  string
		mode     cluster.Mode
		words    string
		said     bool
	}{
		{ordered, "4.12.60", cluster.Stock, "kubelet CA", true},
		{ordered, "4.13.0-rc.1", cluster.Stock, "kubelet CA", false},
		{ordered, "0.0.1-snapshot", cluster.Native, "kubelet CA", false},
		{ordered, "4.22.0", cluster.Native, "machine-config is Degraded", true},
		{machine.Schedule{NodeTime: time.Hour}, "4.22.0", cluster.Stock, "paused", false},
		{nightly, "4.22.0", cluster.Stock, "in-cluster runner", true},
		{nightly, "4.22.0", cluster.Native, "in-cluster runner", false},
		{machine.Schedule{Order: ordered.Order, Left: []string{"gpu"}}, "", cluster.Stock, "each round will wait for it", true},
	} {
		notes := strings.Join(scheduleNotes(c.schedule, migrations.Plan{}, c.release, c.mode), "\n")
		if strings.Contains(notes, c.words) != c.said {
			t.Errorf("%+v on %s %s: want %q said: %t, got:\n%s", c.schedule, c.mode, c.release, c.words, c.said, notes)
		}
	}
}
