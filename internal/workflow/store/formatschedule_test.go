package store

import (
	"testing"
	"time"

	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

func TestOnlyAScheduleThatRestrictsNeedsTheSecondFormat(t *testing.T) {
	w := machine.New("1", "Test", migrations.Plan{Steps: []migrations.Step{{}}}, time.Time{})
	for _, c := range []struct {
		name string
		move func() bool
		want int
	}{
		{"a node's time alone", func() bool { return !w.Reschedule(machine.Schedule{NodeTime: time.Hour}) }, 1},
		{"an order", func() bool { return w.Reschedule(machine.Schedule{Order: []string{"gpu"}}) }, 2},
		{"no order again", func() bool { return w.Reschedule(machine.Schedule{}) }, 1},
		{"a paused pool", func() bool { return w.PausePool(machine.PoolPause{Pool: "gpu"}) }, 2},
		{"resumed", func() bool { return w.ResumePool("gpu") }, 1},
	} {
		if moved := c.move(); !moved || FormatOf(w) != c.want {
			t.Errorf("%s: format %d, want %d; the move did as expected: %t", c.name, FormatOf(w), c.want, moved)
		}
	}
}
