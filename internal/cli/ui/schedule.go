package ui

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/terminal"
	"github.com/cnoctl/cnoctl/internal/workflow"
	"github.com/cnoctl/cnoctl/internal/workflow/schedule"
)

func seconds(n int64) string { return schedule.Length(time.Duration(n) * time.Second) }

func (p Plan) printSchedule(w io.Writer) {
	t := p.Schedule
	if t == nil {
		return
	}
	basis := map[string]string{
		schedule.Stated:      "as stated",
		schedule.LastRollout: "as in this cluster's last rollout",
		schedule.Default:     "a default; give your own with --node-time",
	}
	bound := "about"
	if p.wayBack {
		bound = "at most"
	}
	finish := fmt.Sprintf("%s, after %s %s of reboots", schedule.Clock(t.FinishesAt), bound, seconds(t.WorkingSeconds))
	if len(t.HoldAfter)+len(t.PausedPools) > 0 {
		finish += ", if you resume at once"
	}
	rows := append(scheduleRows(t),
		[]string{"Per node:", fmt.Sprintf("%s (%s)", seconds(t.NodeSeconds), basis[t.NodeTimeFrom])},
		[]string{"Finishes:", finish})
	for _, row := range rows {
		terminal.Line(w, "%s %s", row[0], row[1])
	}
	for _, note := range t.Notes {
		terminal.Line(w, "Note: %s", note)
	}
}

// scheduleRows describes a schedule; nil gives none.
func scheduleRows(t *control.Timetable) (rows [][]string) {
	if t == nil {
		return nil
	}
	if len(t.Order) > 0 {
		turns := slices.Clone(t.Order)
		for i, pool := range turns {
			if slices.Contains(t.HoldAfter, pool) {
				turns[i] += " (then hold)"
			}
		}
		rows = append(rows, []string{"Order:", strings.Join(turns, ", ") + ", then any other pools together"})
	}
	for _, window := range t.Windows {
		rows = append(rows, []string{"Window:", window})
	}
	for _, pause := range t.PausedPools {
		rows = append(rows, []string{"Paused:", workflow.DescribePause(pause)})
	}
	if !t.NextOpening.IsZero() {
		rows = append(rows, []string{"Next opening:", schedule.Clock(t.NextOpening)})
	}
	return rows
}

func scheduledTimeLeft(e *control.Estimate) string {
	return fmt.Sprintf("until about %s for %s of reboots, at %s a node",
		schedule.Clock(e.FinishesAt), terminal.Count(e.Rounds, "round"), seconds(e.NodeSeconds))
}
