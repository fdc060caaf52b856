package ui

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cnoctl/cnoctl/internal/checks/hostcheck"
	"github.com/cnoctl/cnoctl/internal/checks/ipseccheck"
	"github.com/cnoctl/cnoctl/internal/checks/nodetask"
	"github.com/cnoctl/cnoctl/internal/checks/preflight"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/terminal"
)

// maxGroups bounds the text of a check with many unlike nodes, or many findings.
const maxGroups = 20

// PrintHosts writes a table of devices for each set of like nodes, then the findings and the verdict.
func PrintHosts(w io.Writer, report hostcheck.Report) {
	for _, group := range report.Groups[:min(len(report.Groups), maxGroups)] {
		terminal.Line(w, "On %s, %s:", names.Counted("node", group.Nodes), describeBridge(group.Host))
		rows := [][]string{{"DEVICE", "KIND", "MTU", "MAXIMUM", "AFTER A BOOT", "FROM"}}
		terminal.Table(w, append(rows, deviceRows(group.Host, group.Host.Top(), 0)...))
		terminal.Line(w, "")
	}
	printOmitted(w, len(report.Groups), "more group")
	printVerdict(w, "host", len(report.Nodes), report.Findings, report.Coverage)
}

func describeBridge(host *hostcheck.Host) string {
	uplinks := strings.Join(host.Uplinks, " and ")
	var text string
	switch host.Bridge {
	case hostcheck.ConfigureOVS:
		text = "configure-ovs built br-ex over " + uplinks
	case hostcheck.NMState:
		text = "NMState built br-ex over " + uplinks
	case hostcheck.NoBridge:
		text = "there is no br-ex, and the uplink is " + uplinks
	default:
		text = "br-ex was built by other means over " + uplinks
	}
	if host.MigratingTo != 0 {
		text += fmt.Sprintf(", and a migration to MTU %d is under way", host.MigratingTo)
	}
	return text
}

// deviceRows indents each device under the one that it carries.
func deviceRows(host *hostcheck.Host, d *hostcheck.Device, depth int) [][]string {
	rows := [][]string{{
		strings.Repeat("  ", depth) + d.Name, d.Kind, figure(d.MTU), figure(d.MaxMTU), figure(d.Lasting.MTU), d.Lasting.Origin(),
	}}
	for _, lower := range d.Lower {
		rows = append(rows, deviceRows(host, host.Device(lower), depth+1)...)
	}
	return rows
}

func figure(n int) string {
	if n == 0 {
		return "?"
	}
	return strconv.Itoa(n)
}

// PrintIPsec writes a row for each set of nodes in the same state, then the findings and the verdict.
func PrintIPsec(w io.Writer, report ipseccheck.Report) {
	var groups nodeGroups
	for _, node := range report.Nodes {
		groups.add(node.Name, ipsecFigures(node.State))
	}
	groups.print(w, "ASSOCIATIONS", "ESP OUT", "ESP IN", "CLEAR GENEVE", "CERTIFICATE EXPIRES")
	printVerdict(w, "IPsec", len(report.Nodes), report.Findings, report.Coverage)
}

func ipsecFigures(state *ipseccheck.State) []string {
	if state == nil {
		return []string{"?", "?", "?", "?", "?"}
	}
	counter := func(rise int) string {
		if rise > 0 {
			return "rising"
		}
		return "still"
	}
	inClear := "none"
	if state.Clear == nil {
		inClear = "?"
	} else if *state.Clear > 0 {
		inClear = "seen"
	}
	expires := "-"
	if !state.CertificateExpires.IsZero() {
		expires = state.CertificateExpires.Format(time.DateOnly)
	}
	return []string{fmt.Sprintf("%d of %d", state.Up, state.Expected), counter(state.Sent), counter(state.Received), inClear, expires}
}

// nodeGroup is the nodes that have the same figures.
type nodeGroup struct{ figures, nodes []string }

type nodeGroups []nodeGroup

func (g *nodeGroups) add(node string, figures []string) {
	i := slices.IndexFunc(*g, func(group nodeGroup) bool { return slices.Equal(group.figures, figures) })
	if i < 0 {
		i, *g = len(*g), append(*g, nodeGroup{figures: figures})
	}
	(*g)[i].nodes = append((*g)[i].nodes, node)
}

// print writes the largest groups first.
func (g *nodeGroups) print(w io.Writer, headings ...string) {
	groups := *g
	slices.SortStableFunc(groups, func(a, b nodeGroup) int { return cmp.Compare(len(b.nodes), len(a.nodes)) })
	rows := [][]string{append(headings, "ON")}
	for _, group := range groups[:min(len(groups), maxGroups)] {
		rows = append(rows, append(group.figures, names.Counted("node", group.nodes)))
	}
	terminal.Table(w, rows)
	printOmitted(w, len(groups), "more row")
}

func printOmitted(w io.Writer, groups int, noun string) {
	if more := groups - maxGroups; more > 0 {
		terminal.Line(w, "and %s; -o json has them all", terminal.Count(more, noun))
	}
}

// printVerdict writes a node check's findings as the preflight's are written, and its last line.
func printVerdict(w io.Writer, check string, nodes int, findings []nodetask.Finding, coverage nodetask.Coverage) {
	var report preflight.Report
	for _, f := range findings {
		report.Findings = append(report.Findings, preflight.Finding{
			Severity: preflight.Severity(f.Severity), Cause: f.Cause, Message: f.Message, Next: f.Next,
		})
	}
	tally := printFindings(w, report)
	if coverage.Simulated {
		terminal.Line(w, "These figures come from the sandbox's simulator: no packet was sent.")
	}
	verdict := terminal.Good("passed")
	if len(nodetask.Blockers(findings)) > 0 {
		verdict = terminal.Bad("failed")
	}
	terminal.Line(w, "The %s check of %s %s: %s.", check, terminal.Count(nodes, "node"), verdict, tally)
}
