package ui

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/terminal"
	"github.com/cnoctl/cnoctl/machine"
)

// Progress shows a workflow as it runs.
type Progress interface {
	control.Watcher
	// Say prints a line that stays.
	Say(line string)
	// Close leaves the screen fit for the result.
	Close()
}

// NewProgress redraws in place if size can measure the writer, and else prints timestamped lines.
func NewProgress(w io.Writer, size func() (width, height int, err error), now func() time.Time) Progress {
	if _, _, err := size(); err != nil {
		return &logProgress{w: w, now: now}
	}
	return &screenProgress{w: w, size: size, now: now}
}

func showsPools(wf *control.Workflow) bool {
	return !wf.Phase.Ended() && wf.Phase != machine.Pending && !wf.Record.Plan.Steps[wf.Step-1].Machines.IsZero()
}

// alerts are the lines that ask for a person's attention.
func alerts(st *control.Status) (lines []string) {
	for _, row := range causeRows(st.Workflow) {
		lines = append(lines, strings.Join(row, " "))
	}
	if !st.Workflow.Phase.Ended() {
		for _, note := range st.Notes {
			lines = append(lines, "Note: "+note)
		}
	}
	return lines
}

// failureLine is empty for no error.
func failureLine(err error) string {
	if err == nil {
		return ""
	}
	return fmt.Sprintf("Warning: %v; still trying", err)
}

func troubleLine(err error) string {
	if apierrors.IsUnauthorized(err) {
		return "The cluster does not accept the login: its OAuth server is away, or the token has ended. Still trying; " +
			"if this lasts, log in again in another terminal, and this command goes on"
	}
	return fmt.Sprintf("Cannot read the cluster (%v); still trying", err)
}

// screenProgress keeps a block at the foot of the terminal up to date.
type screenProgress struct {
	w    io.Writer
	size func() (width, height int, err error)
	now  func() time.Time

	lines []string
	drawn int
	// finished is how many steps have had their closing line.
	finished int
	back     bool
	failure  error
}

func (p *screenProgress) Show(st *control.Status) {
	wf := st.Workflow
	// The way back counts its steps from 1 again.
	if back := wf.Record.Aborting(); back != p.back {
		p.back, p.finished = back, 0
	}
	var above []string
	for ; p.finished < stepsDone(wf); p.finished++ {
		above = append(above, fmt.Sprintf("%s Step %d/%d  %s (%s)", terminal.Good("✓"), p.finished+1, wf.Steps,
			wf.Record.Plan.Steps[p.finished].Summary, stepTook(wf, p.finished+1)))
	}
	p.lines = nil
	if !wf.Phase.Ended() {
		p.lines = []string{
			fmt.Sprintf("▸ Step %d/%d  %s (%s so far)", wf.Step, wf.Steps, wf.Summary, stepSoFar(wf, p.now())),
			"  " + phaseBesidePools(wf),
		}
		for _, line := range slices.Concat(p.pools(st), alerts(st)) {
			p.lines = append(p.lines, "  "+line)
		}
		if wf.Estimate != nil {
			p.lines = append(p.lines, "  Time left: "+timeLeft(wf.Estimate))
		}
	}
	if p.failure != nil {
		p.lines = append(p.lines, "  "+failureLine(p.failure))
	}
	p.draw(above, p.lines)
}

func (p *screenProgress) pools(st *control.Status) []string {
	if !showsPools(st.Workflow) || countsAreOld(st) {
		return nil
	}
	lines := poolLines(st.Pools, true)
	for _, pool := range st.Pools {
		lines = append(lines, nodeAlerts(st.Workflow, pool)...)
	}
	return lines
}

func stepsDone(wf *control.Workflow) int {
	if wf.Phase == machine.Succeeded || wf.Phase == machine.Aborted {
		return wf.Steps
	}
	return wf.Step - 1
}

func stepTook(wf *control.Workflow, step int) string { return took(finishedPhases(wf, step)) }

func finishedPhases(wf *control.Workflow, step int) time.Duration {
	var seconds float64
	for _, timing := range wf.Record.Timings {
		if timing.Step == step && timing.Back == wf.Record.Aborting() {
			seconds += timing.Seconds
		}
	}
	return time.Duration(seconds * float64(time.Second))
}

func (p *screenProgress) Trouble(err error) {
	p.draw(nil, append(slices.Clone(p.lines), "  "+troubleLine(err)))
}

func (p *screenProgress) Failing(err error) { p.failure = err }

func (p *screenProgress) Say(line string) { p.draw([]string{line}, p.lines) }

func (p *screenProgress) Close() {
	var above []string
	if p.failure != nil {
		above = append(above, "Warning: "+p.failure.Error())
	}
	p.draw(above, nil)
}

// draw replaces the block, and first prints lines that stay above it. The block
// is wrapped here and cut to the screen, or the cursor could not find its top again.
func (p *screenProgress) draw(above, block []string) {
	width, height, err := p.size()
	if err != nil || width < 20 || height < 2 {
		width, height = 80, 24
	}
	var frame strings.Builder
	screen := *terminal.ScreenOf(p.w)
	screen.Writer = &frame
	if p.drawn > 0 {
		fmt.Fprintf(&frame, "\x1b[%dA\r\x1b[J", p.drawn)
	}
	for _, line := range above {
		terminal.Line(&screen, "%s", line)
	}
	var rows []string
	for _, line := range block {
		rows = append(rows, terminal.Rows(&screen, line, width-1)...)
	}
	rows = rows[:min(len(rows), height-1)]
	for _, row := range rows {
		fmt.Fprintln(&frame, row)
	}
	p.drawn = len(rows)
	fmt.Fprint(p.w, frame.String())
}
