package mtucheck

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cnoctl/cnoctl/internal/checks/preflight"
	"github.com/cnoctl/cnoctl/internal/names"
)

// The causes of a Finding, beside preflight.WindowsNodes.
const (
	noAnswer         = "NoAnswer"
	podMTUDiffers    = "PodMTUDiffers"
	podsIncompatible = "PodsIncompatible"
	hostTooSmall     = "HostTooSmall"
	hostMTUDiffers   = "HostMTUDiffers"
	pathTooSmall     = "PathTooSmall"
	noReply          = "NoReply"
)

type judgement struct {
	Expected
	// nodes are those that answered in full.
	nodes []Node
	// findings lack the names in their messages until the end, so that equal ones merge.
	findings []Finding
	// blamed are the nodes with a fault that would also show on their paths.
	blamed map[string]bool
}

// Judge compares a measurement with the configuration, and the nodes with each other.
func Judge(expected Expected, m Measurement) Report {
	j := &judgement{Expected: expected, findings: []Finding{}, blamed: map[string]bool{}}
	for _, node := range m.Nodes {
		if node.Error == "" {
			j.nodes = append(j.nodes, node)
		}
	}
	j.answers(m)
	if len(j.nodes) > 0 {
		j.pods()
		// A single node has no tunnel.
		if len(m.Nodes) > 1 {
			j.hosts()
		}
		j.paths(hostLayer)
		j.paths(podLayer)
	}
	for i, f := range j.findings {
		j.findings[i].Message = names.Counted("node", f.Nodes) + ": " + f.Message
	}
	slices.SortStableFunc(j.findings, func(a, b Finding) int { return cmp.Compare(a.Severity, b.Severity) })
	report := Report{Expected: expected, Findings: j.findings, Measurement: m}
	report.OK = len(j.findings) == 0 || j.findings[0].Severity != preflight.Blocker
	if !m.Partial && len(j.nodes) == len(m.Nodes) {
		report.HostMTU = smallestHostMTU(j.nodes)
	}
	return report
}

func (j *judgement) add(severity preflight.Severity, cause, message, next string, nodes ...string) {
	finding := preflight.Finding{Severity: severity, Cause: cause, Message: message, Next: next}
	if i := slices.IndexFunc(j.findings, func(f Finding) bool { return f.Finding == finding }); i >= 0 {
		j.findings[i].Nodes = append(j.findings[i].Nodes, nodes...)
	} else {
		j.findings = append(j.findings, Finding{Finding: finding, Nodes: slices.Clone(nodes)})
	}
}

func (j *judgement) answers(m Measurement) {
	var message string
	for _, node := range m.Nodes {
		if node.Error != "" {
			message = cmp.Or(message, "not measured; on "+node.Name+", "+node.Error)
			j.add(preflight.Blocker, noAnswer, message, "mend it and check again; for a slow node, raise check mtu's --node-timeout", node.Name)
		}
	}
	if len(m.Windows) > 0 {
		j.add(preflight.Warning, preflight.WindowsNodes, "not measured, since the probe needs Linux", "check the MTU there by hand", m.Windows...)
	}
}

func (j *judgement) pods() {
	severity, next := preflight.Blocker, "a pod takes the MTU that the plugin read when it started; drain and reboot the node"
	if j.Changing {
		severity, next = preflight.Warning, "a change is under way; check again when it has ended: cnoctl status"
	}
	for _, node := range j.nodes {
		if got, want := sizeOf(node.Pod), (size{j.PodMTU, j.PodRouteMTU}); j.PodMTU != 0 && got != want {
			j.add(severity, podMTUDiffers, fmt.Sprintf("new pods have %s, but the configuration says %s", got, want), next, node.Name)
		}
	}
	// Otherwise whatever breaks the rule below has been named.
	if j.Changing || j.PodMTU == 0 {
		j.podsAgainstEachOther()
	}
}

// podsAgainstEachOther requires that no pod sends more than another accepts, and names the smaller camp.
func (j *judgement) podsAgainstEachOther() {
	sends, accepts := j.nodes[0].Pod.RouteMTU, j.nodes[0].Pod.MTU
	for _, node := range j.nodes {
		sends, accepts = max(sends, node.Pod.RouteMTU), min(accepts, node.Pod.MTU)
	}
	var large, small []string
	for _, node := range j.nodes {
		if node.Pod.RouteMTU > accepts {
			large = append(large, node.Name)
		}
		if node.Pod.MTU < sends {
			small = append(small, node.Name)
		}
	}
	const next = "large packets between these pods are being lost; bring every node to one MTU: cnoctl status"
	switch {
	case len(small) == 0:
	case len(large) < len(small):
		j.add(preflight.Blocker, podsIncompatible, fmt.Sprintf("pods send up to %d bytes, but others accept only %d", sends, accepts), next, large...)
	default:
		j.add(preflight.Blocker, podsIncompatible, fmt.Sprintf("pods accept as little as %d bytes, but others send %d", accepts, sends), next, small...)
	}
}

func (j *judgement) hosts() {
	usual := usualHostSize(j.nodes)
	for _, node := range j.nodes {
		switch host, need := node.Host, node.Pod.RouteMTU+j.Overhead; {
		case host.RouteMTU < need:
			j.blamed[node.Name] = true
			j.add(preflight.Blocker, hostTooSmall,
				fmt.Sprintf("%s has %s, but pods that send %d need %d", host.Interface, sizeOf(host), node.Pod.RouteMTU, need),
				fmt.Sprintf("raise the host's MTU, or lower the pods': cnoctl migrate mtu --to %d", host.RouteMTU-j.Overhead), node.Name)
		case sizeOf(host) != usual:
			j.add(preflight.Warning, hostMTUDiffers,
				fmt.Sprintf("%s has %s, where the usual is %s", host.Interface, sizeOf(host), usual),
				"unless a migration is under way or a router lies between them, give all hosts one MTU", node.Name)
		}
	}
}

type size struct{ accepts, sends int }

func sizeOf(e *Endpoint) size { return size{e.MTU, e.RouteMTU} }

func (s size) String() string {
	if s.accepts == s.sends {
		return fmt.Sprintf("MTU %d", s.accepts)
	}
	return fmt.Sprintf("MTU %d with routes of %d", s.accepts, s.sends)
}

// usualHostSize returns the most common size, and of two such the larger.
func usualHostSize(nodes []Node) (usual size) {
	counts := map[size]int{}
	for _, node := range nodes {
		s := sizeOf(node.Host)
		counts[s]++
		if cmp.Or(counts[s]-counts[usual], s.accepts-usual.accepts, s.sends-usual.sends) > 0 {
			usual = s
		}
	}
	return usual
}

func smallestHostMTU(nodes []Node) int {
	var sizes []int
	for _, node := range nodes {
		sizes = append(sizes, node.Host.RouteMTU)
		for _, path := range node.Host.Paths {
			sizes = append(sizes, path.Carries)
		}
	}
	if len(sizes) == 0 {
		return 0
	}
	return slices.Min(sizes)
}
