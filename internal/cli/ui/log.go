package ui

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/internal/terminal"
	"github.com/cnoctl/cnoctl/machine"
)

const (
	// marks is how many lines a large pool's count gets in a round. A pool of no more nodes is followed node by node.
	marks = 20
	// heartbeat is the longest that an unfinished pool, or the estimate, goes without a line.
	heartbeat = 15 * time.Minute
	// standstill is how long a large pool's count must stand before its waiting nodes are news.
	standstill = time.Minute
)

// logProgress prints what is news since the last reading.
type logProgress struct {
	w   io.Writer
	now func() time.Time

	step           int
	phase, trouble string
	failure        string
	blocked, back  bool
	alerts         []string
	pools          map[string]*poolLog
	estimatedAt    time.Time
}

// poolLog is what has been said of a pool in this step.
type poolLog struct {
	news            string
	done            int
	saidAt, movedAt time.Time
}

func (p *logProgress) Show(st *control.Status) {
	wf := st.Workflow
	if p.trouble != "" {
		p.trouble = ""
		p.Say("The cluster answers again")
	}
	if wf.Phase == machine.Succeeded {
		p.closeStep(wf)
	}
	if wf.Phase.Ended() {
		return
	}
	if p.blocked && !wf.HasBlock() {
		p.Say("No longer blocked")
	}
	p.blocked = wf.HasBlock()
	p.showStep(wf)
	var lines []string
	if showsPools(wf) {
		for _, pool := range st.Pools {
			// While a step waits to begin, a full count is the last step's news.
			if wf.Phase == machine.Validating && pool.Done == pool.Total {
				continue
			}
			if settled := p.showPool(pool); settled {
				lines = append(lines, nodeAlerts(wf, pool)...)
			}
		}
	}
	// However many nodes are in trouble, the workflow's own causes must show.
	causes := alerts(st)
	for _, line := range slices.Concat(terminal.Few(p.unsaid(lines)), terminal.Few(p.unsaid(causes))) {
		p.Say(line)
	}
	p.alerts = slices.Concat(lines, causes)
	if wf.Estimate != nil && p.now().Sub(p.estimatedAt) >= heartbeat {
		p.estimatedAt = p.now()
		p.Say("Time left: " + timeLeft(wf.Estimate))
	}
}

func (p *logProgress) unsaid(lines []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(p.alerts, line) })
}

func (p *logProgress) showStep(wf *control.Workflow) {
	// The way back counts its steps from 1 again.
	if back := wf.Record.Aborting(); back != p.back {
		p.back, p.step = back, 0
	}
	if wf.Step != p.step {
		if wf.Step > p.step {
			p.closeStep(wf)
		}
		p.step, p.phase, p.pools, p.estimatedAt = wf.Step, "", map[string]*poolLog{}, time.Time{}
		p.Say(fmt.Sprintf("Step %d/%d of %s: %s", wf.Step, wf.Steps, wf.Kind, wf.Summary))
	}
	// A phase with no message has yet to wait for anything, and most never do.
	if line := phaseBesidePools(wf); wf.Record.Message != "" && line != p.phase {
		p.phase = line
		p.Say("  " + line)
	}
}

func (p *logProgress) closeStep(wf *control.Workflow) {
	if p.step != 0 {
		p.Say(fmt.Sprintf("Step %d/%d %s in %s", p.step, wf.Steps, terminal.Good("done"), stepTook(wf, p.step)))
	}
	p.step = 0
}

// showPool reports whether the pool is small or still enough for single nodes to matter.
func (p *logProgress) showPool(pool mco.PoolProgress) (settled bool) {
	now, log := p.now(), p.pools[pool.Name]
	// Someone who attaches halfway wants the count at once.
	joinedLate := log == nil && pool.Done > 0
	if log == nil {
		if pool.Done == 0 && activity(pool) == "" {
			return false // the change has not reached it
		}
		log = &poolLog{movedAt: now, saidAt: now}
		p.pools[pool.Name] = log
	}
	if pool.Done != log.done {
		log.done, log.movedAt = pool.Done, now
	}
	line, news := poolNews(pool)
	if joinedLate || news != "" && news != log.news || pool.Done < pool.Total && now.Sub(log.saidAt) >= heartbeat {
		log.news, log.saidAt = cmp.Or(news, log.news), now
		p.Say("  " + line)
	}
	return pool.Total <= marks || now.Sub(log.movedAt) >= standstill
}

// poolNews gives a pool's line, and a text that changes when the line is worth printing; it is empty between two such moments.
func poolNews(pool mco.PoolProgress) (line, news string) {
	line = fmt.Sprintf("pool %s %d/%d", pool.Name, pool.Done, pool.Total)
	busy := activity(pool)
	switch {
	case pool.Done == pool.Total:
		return line + " " + terminal.Good("done"), "done"
	case busy != "":
		line += ": " + busy
	}
	if pool.Total > marks {
		return line, fmt.Sprint(pool.Done*marks/pool.Total, pool.Paused)
	}
	// A node is "updating" for moments, before and after its drain and its reboot.
	if pool.Paused || slices.ContainsFunc(pool.Active, func(n mco.NodeActivity) bool { return n.Activity != "updating" }) {
		return line, line
	}
	return line, ""
}

func (p *logProgress) Trouble(err error) {
	if line := troubleLine(err); line != p.trouble {
		p.trouble = line
		p.Say(line)
	}
}

func (p *logProgress) Failing(err error) {
	line := failureLine(err)
	if line != "" && line != p.failure {
		p.Say(line)
	}
	p.failure = line
}

func (p *logProgress) Close() {}

func (p *logProgress) Say(line string) {
	terminal.Line(p.w, "%s %s", p.now().Format(time.DateTime), line)
}
