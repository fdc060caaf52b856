package proofs

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cnoctl/cnoctl/internal/checks/hostcheck"
	"github.com/cnoctl/cnoctl/internal/checks/ipseccheck"
	"github.com/cnoctl/cnoctl/internal/checks/mtucheck"
	"github.com/cnoctl/cnoctl/internal/checks/nodetask"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/terminal"
	"github.com/cnoctl/cnoctl/migrations"
)

// verdict is what a measurement shows of one proof.
type verdict struct {
	passed bool
	detail string
	// unanswered is set if the proof failed only because some nodes were silent.
	unanswered bool
	// hostMTU is the smallest that was measured, where that is the hosts' own; otherwise 0.
	hostMTU uint32
}

// verdictOf gives the first blocker, or what was shown on how many nodes. Check is the command that lists every finding.
func verdictOf(findings []nodetask.Finding, check, shown string, nodes int, coverage nodetask.Coverage) verdict {
	if blockers := nodetask.Blockers(findings); len(blockers) > 0 {
		detail := blockers[0].Message
		if blockers[0].Cause != nodetask.NoAnswer {
			detail += " (" + blockers[0].Next + ")"
		}
		if len(blockers) > 1 {
			detail += fmt.Sprintf("; for %s, run: cnoctl check %s", terminal.Count(len(blockers)-1, "more finding"), check)
		}
		measuredFault := func(f nodetask.Finding) bool { return f.Cause != nodetask.NoAnswer }
		return verdict{detail: detail, unanswered: !slices.ContainsFunc(blockers, measuredFault)}
	}
	detail := "on " + terminal.Count(nodes, "node") + ", " + shown
	if len(coverage.Windows) > 0 {
		detail += "; not measured: " + terminal.Count(len(coverage.Windows), "Windows node")
	}
	if coverage.Simulated {
		detail += " (simulated)"
	}
	return verdict{passed: true, detail: detail}
}

func judgeHosts(proof migrations.Proof, step migrations.Step, m hostcheck.Measurement, roles rolesByNode) verdict {
	mtu := int(proof.HostMTU)
	of := func(findings []nodetask.Finding, shown string, figure int) verdict {
		return verdictOf(findings, "hosts", fmt.Sprintf(shown, figure), len(m.Nodes), m.Coverage)
	}
	switch proof.Name {
	case migrations.ProveHosts:
		report := hostcheck.Judge(m, hostcheck.Want{Now: mtu, Possible: int(proof.RaisedTo)})
		for i, finding := range report.Findings {
			// The migration's script fails on such a host, which then boots with no pod network or no route caps.
			if finding.Cause == hostcheck.BridgeNotStock && proof.RaisedTo != 0 {
				report.Findings[i].Severity = nodetask.Blocker
			}
		}
		found := of(report.Findings, "the smallest host MTU is %d", report.HostMTU)
		if !found.passed && report.HostMTU != 0 && report.HostMTU < mtu {
			found.detail += fmt.Sprintf("; to plan for the hosts as they are, pass --host-mtu %d", report.HostMTU)
		}
		return found
	case migrations.ProvePaths:
		return of(hostcheck.PathsCarry(m, mtu), "packets of %d bytes reach other hosts", mtu)
	case migrations.ProveLastingMTU:
		m = onceWritten(m, step, roles)
		if proof.AtLeast {
			return of(lastsAtLeast(m, mtu), "the host will boot with an MTU of at least %d", mtu)
		}
		return of(hostcheck.WillLast(m, mtu), "the host will boot with MTU %d", mtu)
	}
	return verdict{detail: "this release does not know how to make it"}
}

// lastsAtLeast holds a host that will boot with more than enough to its own figure.
func lastsAtLeast(m hostcheck.Measurement, mtu int) (findings []nodetask.Finding) {
	byFigure := map[int][]hostcheck.Node{}
	for _, node := range m.Nodes {
		figure := mtu
		if node.Host != nil {
			figure = max(mtu, node.Host.Top().Lasting.MTU)
		}
		byFigure[figure] = append(byFigure[figure], node)
	}
	for _, figure := range slices.Sorted(maps.Keys(byFigure)) {
		findings = append(findings, hostcheck.WillLast(hostcheck.Measurement{Nodes: byFigure[figure]}, figure)...)
	}
	return findings
}

// onceWritten returns the hosts as they will be with the files that the step itself brings, as a merged round does.
func onceWritten(m hostcheck.Measurement, step migrations.Step, roles rolesByNode) hostcheck.Measurement {
	if step.Hosts == nil {
		return m
	}
	m.Nodes = slices.Clone(m.Nodes)
	for i, node := range m.Nodes {
		if node.Host == nil {
			continue
		}
		host := node.Host.WithDefaults(defaultsFor(roles[node.Name], step.Machines.Files)...)
		// The last boot came before the files, and so cannot contradict them.
		for d := range host.Devices {
			host.Devices[d].BootMTU = 0
		}
		m.Nodes[i].Host = host
	}
	return m
}

// defaultsIn reads a NetworkManager file that a planner wrote.
func defaultsIn(file migrations.HostFile) (sections []hostcheck.Default) {
	for line := range strings.Lines(file.Contents) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		last := len(sections) - 1
		switch {
		case strings.HasPrefix(key, "["):
			sections = append(sections, hostcheck.Default{File: file.Path, Section: strings.Trim(key, "[]")})
		case last >= 0 && key == "match-device":
			sections[last].Match = value
		case last >= 0 && key == "ethernet.mtu":
			sections[last].MTU, _ = strconv.Atoi(value) // 0 sets nothing, and the proof then fails
		}
	}
	return sections
}

func judgeMTU(proof migrations.Proof, step migrations.Step, m mtucheck.Measurement) verdict {
	expected := mtucheck.ExpectedOf(step.Spec)
	var unchanged nodetask.Findings
	var hostMTUs []int
	for _, node := range m.Nodes {
		if node.Error != "" {
			continue
		}
		hostMTUs = append(hostMTUs, node.Host.RouteMTU)
		if proof.HostMTU != 0 && node.Host.MTU != int(proof.HostMTU) {
			unchanged.Add(nodetask.Blocker, names.CauseHostMTUDiffers,
				fmt.Sprintf("%s has MTU %d, and not %d", node.Host.Interface, node.Host.MTU, proof.HostMTU),
				"make the host's MTU permanent, then drain and reboot the node", node.Name)
		}
	}
	findings := slices.Concat(unchanged.List(), mtucheck.Judge(expected, m).Findings)
	shown := fmt.Sprintf("new pods have MTU %d, and the hosts carry their packets", expected.PodMTU)
	found := verdictOf(findings, "mtu", shown, len(m.Nodes), m.Coverage)
	if found.passed && len(hostMTUs) > 0 {
		found.hostMTU = uint32(slices.Min(hostMTUs))
	}
	return found
}

func judgeIPsec(m ipseccheck.Measurement, now time.Time) verdict {
	const shown = "every security association is up, and carries ESP"
	return verdictOf(ipseccheck.Judge(m, now).Findings, "ipsec", shown, len(m.Nodes), m.Coverage)
}
