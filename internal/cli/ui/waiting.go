package ui

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/internal/terminal"
)

// maxNodes is how many of a pool's nodes are named.
const maxNodes = 3

// timeLeft is no more precise than an estimate deserves.
func timeLeft(e *control.Estimate) string {
	if e.NodeSeconds > 0 {
		return scheduledTimeLeft(e)
	}
	left, text := time.Duration(e.SecondsLeft)*time.Second, "under a minute"
	if minutes := int(left.Round(5 * time.Minute).Minutes()); minutes >= 60 {
		text = fmt.Sprintf("about %dh%02dm", minutes/60, minutes%60)
	} else if left >= time.Minute {
		text = fmt.Sprintf("about %.0fm", left.Minutes())
	}
	basis := "an earlier round"
	if e.Nodes > 0 {
		basis = terminal.Count(e.Nodes, "finished node")
	}
	return fmt.Sprintf("%s for %s of reboots, going by %s", text, terminal.Count(e.Rounds, "round"), basis)
}

// phaseBesidePools leaves the counts to the pools' own lines, which are fresher than the record.
func phaseBesidePools(wf *control.Workflow) string {
	onlyCountsNodes := strings.HasPrefix(wf.Record.Progress, mco.TallyKeyPrefix)
	if showsPools(wf) && onlyCountsNodes {
		return "waiting for the nodes"
	}
	return phase(wf)
}

// nodeAlerts explains the first few nodes that hold a pool up, unless the workflow's mark already does.
func nodeAlerts(wf *control.Workflow, pool mco.PoolProgress) (lines []string) {
	for _, node := range pool.Active {
		if len(lines) == maxNodes {
			break
		}
		hasAlert := node.Reason != "" || node.Drain != ""
		if !hasAlert || causeExplains(wf, node) {
			continue
		}
		line := fmt.Sprintf("Node %s of pool %s is %s", node.Name, pool.Name, node.Activity)
		if node.Reason != "" {
			line += ": " + node.Reason
		}
		if node.Drain != "" {
			line += "; the drain is " + node.Drain
		}
		if len(node.HeldBy) > 0 {
			line += "; next: " + node.HeldBy[0].Next()
		}
		lines = append(lines, line)
	}
	return lines
}

// causeExplains reports whether one of the workflow's causes explains a node.
func causeExplains(wf *control.Workflow, node mco.NodeActivity) bool {
	return wf != nil && slices.ContainsFunc(wf.Causes, func(cause control.Cause) bool { return explains(cause.Message, node) })
}

// explains reports whether a message names a node, and quotes all that an alert would.
func explains(message string, node mco.NodeActivity) bool {
	return strings.Contains(message, node.Name) && strings.Contains(message, node.Reason) && strings.Contains(message, node.Drain)
}
