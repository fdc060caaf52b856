package ui

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/internal/terminal"
	"github.com/cnoctl/cnoctl/machine"
)

// PrintStatus writes where things stand.
func PrintStatus(w io.Writer, st *control.Status, now time.Time) {
	rows := append([][]string{{"Operator:", operator(st)}, {"Network:", network(st.Network)}}, detailRows(st)...)
	if wf := st.Workflow; wf == nil {
		rows = append(rows, []string{"Workflow:", "none so far"})
	} else {
		rows = append(rows, workflowRows(wf, now)...)
		rows = appendNewRows(rows, scheduleRows(wf.Schedule))
		if wf.Estimate != nil {
			rows = append(rows, []string{"Time left:", timeLeft(wf.Estimate)})
		}
		if !wf.Phase.Ended() && st.Runner != "" {
			rows = append(rows, []string{"Run by:", st.Runner})
		}
	}
	rows = append(rows, upgradeRows(st.UpgradesHeld)...)
	if st.Degraded != "" && (st.Workflow == nil || st.Degraded != st.Workflow.Record.Message) {
		rows = append(rows, []string{"Degraded:", st.Degraded})
	}
	if st.Plugin != nil {
		for _, awaited := range st.Plugin.WaitingFor {
			rows = append(rows, []string{"Waiting for:", awaited})
		}
	}
	for _, note := range st.Notes {
		rows = append(rows, []string{"Note:", note})
	}
	lines := poolLines(st.Pools, false)
	switch {
	case st.LiveUnfinished || st.Workflow != nil && control.InLiveStep(st.Workflow.Record):
		lines = heldPoolLines(st.Pools)
	case countsAreOld(st):
		lines = idlePoolLines(st.Pools)
	}
	for _, pool := range st.Pools {
		lines = append(lines, nodeAlerts(st.Workflow, withoutFaultyNode(pool, st.DegradedPools))...)
	}
	terminal.Table(w, slices.Concat(headRows(st), rows, labelled("Pools:", lines), degradedPoolRows(st), unreadRows(st)))
}

// withoutFaultyNode drops the node that the pool's fault is about, so that its trouble is told once.
func withoutFaultyNode(pool mco.PoolProgress, faults []mco.PoolFault) mco.PoolProgress {
	pool.Active = slices.DeleteFunc(slices.Clone(pool.Active), func(node mco.NodeActivity) bool {
		return slices.ContainsFunc(faults, func(fault mco.PoolFault) bool { return explains(fault.Message, node) })
	})
	return pool
}

// operator keeps the word that JSON and the manual use for each.
func operator(st *control.Status) string {
	whose := "OpenShift's own"
	if st.Operator == cluster.Native {
		whose = "cnoctl's"
	}
	return fmt.Sprintf("%s network operator (%s)", whose, st.Operator)
}

// appendNewRows leaves out what has been said, as when the pause of one pool is also what holds the workflow.
func appendNewRows(rows, more [][]string) [][]string {
	for _, row := range more {
		if !slices.ContainsFunc(rows, func(said []string) bool { return slices.Equal(said, row) }) {
			rows = append(rows, row)
		}
	}
	return rows
}

func network(n control.Network) string {
	if n.Type == "" {
		return "no configuration accepted yet"
	}
	text := n.Type
	switch {
	case n.MigratingFrom != 0:
		text += fmt.Sprintf(", MTU migrating from %d to %d", n.MigratingFrom, n.MTU)
	case n.MTU != 0:
		text += fmt.Sprintf(", MTU %d", n.MTU)
	}
	if n.IPsec != "" {
		text += ", IPsec " + n.IPsec
	}
	return text
}

func workflowRows(wf *control.Workflow, now time.Time) [][]string {
	rows := [][]string{{"Workflow:", fmt.Sprintf("%s %s, started %s ago", wf.ID, wf.Kind, took(now.Sub(wf.StartedAt)))}}
	if wf.Phase.Ended() {
		rows = append(rows, []string{"Result:", phase(wf)})
	} else {
		rows = append(rows, []string{"Step:", fmt.Sprintf("%d of %d: %s", wf.Step, wf.Steps, wf.Summary)}, []string{"Now:", phase(wf)})
	}
	if wf.Ticket != "" {
		rows = append(rows, []string{"Ticket:", terminal.Typed(wf.Ticket)})
	}
	if wf.AbortedBy != "" {
		rows = append(rows, []string{
			"Aborted by:", fmt.Sprintf("%s, at step %d, %s", wf.AbortedBy, wf.Record.Abort.Step, Doing(wf.Record.Abort.Phase)),
		})
	}
	rows = append(rows, causeRows(wf)...)
	return append(rows, proofRows(wf)...)
}

// phase says what a workflow waits for or is doing, or how it ended.
func phase(wf *control.Workflow) string {
	switch {
	case wf.Record.Message == "":
		return Doing(wf.Phase)
	case wf.Phase.Ended():
		return fmt.Sprintf("%s: %s", wf.Phase, wf.Record.Message)
	}
	return wf.Record.Message
}

// Doing puts one of the engine's phases into an administrator's words. An ending needs none.
func Doing(phase machine.Phase) string {
	return cmp.Or(map[machine.Phase]string{
		machine.Pending:            "waiting to start",
		machine.Validating:         "checking that the step is safe",
		machine.Rendering:          "changing the network's configuration",
		machine.RollingOut:         "updating the network's pods",
		machine.WaitingForMachines: "waiting for the nodes",
		machine.Finalizing:         "finishing the step",
	}[phase], string(phase))
}

const barWidth = 20

func poolLines(pools []mco.PoolProgress, blocks bool) []string {
	full, empty := "#", "."
	if blocks {
		full, empty = "█", "░"
	}
	nameWidth, countWidth := 0, 0
	for _, pool := range pools {
		nameWidth, countWidth = max(nameWidth, len(pool.Name)), max(countWidth, len(fmt.Sprint(pool.Total)))
	}
	lines := make([]string, len(pools))
	for i, pool := range pools {
		filled := pool.Done * barWidth / max(pool.Total, 1)
		lines[i] = strings.TrimSpace(fmt.Sprintf("%-*s [%s%s] %*d/%-*d %s", nameWidth, pool.Name,
			strings.Repeat(full, filled), strings.Repeat(empty, barWidth-filled),
			countWidth, pool.Done, countWidth, pool.Total, activity(pool)))
	}
	return lines
}

// idlePoolLines has no bars, which would show the last step's work under this one.
func idlePoolLines(pools []mco.PoolProgress) (lines []string) {
	for _, pool := range pools {
		line := fmt.Sprintf("%s, %s, not begun", pool.Name, terminal.Count(pool.Total, "node"))
		if doing := activity(pool); doing != "" {
			line += ": " + doing
		}
		lines = append(lines, line)
	}
	return lines
}

// activity names what a pool's busy nodes are doing, or counts them where they are many.
func activity(pool mco.PoolProgress) string {
	var parts []string
	// A pause does not stop a node that has begun.
	finishing := slices.ContainsFunc(pool.Active, func(node mco.NodeActivity) bool {
		return slices.Contains([]string{"draining", "rebooting", "updating"}, node.Activity)
	})
	switch {
	case pool.Paused && finishing:
		parts = append(parts, "pausing")
	case pool.Paused:
		parts = append(parts, "paused")
	}
	counts := map[string]int{}
	for _, node := range pool.Active {
		if len(pool.Active) <= maxNodes {
			parts = append(parts, node.Name+" "+node.Activity)
		} else {
			counts[node.Activity]++
		}
	}
	for _, doing := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%d %s", counts[doing], doing))
	}
	return strings.Join(parts, ", ")
}
