package mtucheck

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cnoctl/cnoctl/internal/checks/nodetask"
	"github.com/cnoctl/cnoctl/internal/names"
)

// The causes of a Finding, beside those that nodetask gives.
const (
	podMTUDiffers    = names.CausePodMTUDiffers
	podsIncompatible = names.CausePodsIncompatible
	hostTooSmall     = names.CauseHostTooSmall
	hostMTUDiffers   = names.CauseHostMTUDiffers
	pathTooSmall     = names.CausePathTooSmall
	noReply          = names.CauseNoReply
)

type judgement struct {
	Expected
	// nodes are those that answered in full.
	nodes []Node
	nodetask.Findings
	// blamed are the nodes with a fault that would also show on their paths.
	blamed map[string]bool
}

// Judge compares a measurement with the configuration, and the nodes with each other.
func Judge(expected Expected, m Measurement) Report {
	j := &judgement{Expected: expected, blamed: map[string]bool{}}
	for _, node := range m.Nodes {
		if node.Error == "" {
			j.nodes = append(j.nodes, node)
		} else {
			j.AddSilent(node.Name, node.Error)
		}
	}
	j.AddWindows(m.Coverage, "check the MTU there by hand")
	if len(m.Nodes) == 1 && !m.Partial {
		// A single node has no tunnel, but its pods' packets still leave through the host.
		j.Overhead = 0
	}
	if len(j.nodes) > 0 {
		j.pods()
		j.hosts()
		j.paths(hostLayer)
		j.paths(podLayer)
	}
	report := Report{Expected: expected, Findings: j.List(), Measurement: m}
	report.OK = len(nodetask.Blockers(report.Findings)) == 0
	if !m.Partial && len(j.nodes) == len(m.Nodes) {
		report.HostMTU = smallestHostMTU(j.nodes)
	}
	return report
}

func (j *judgement) pods() {
	severity, next := nodetask.Blocker, "a pod takes the MTU that the plugin read when it started; drain and reboot the node"
	if j.Changing {
		severity, next = nodetask.Warning, "a change is under way; check again when it has ended: cnoctl status"
	}
	for _, node := range j.nodes {
		if got, want := sizeOf(node.Pod), (size{j.PodMTU, j.PodRouteMTU}); j.PodMTU != 0 && got != want {
			j.Add(severity, podMTUDiffers, fmt.Sprintf("new pods have %s, but the configuration says %s", got, want), next, node.Name)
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
		j.Add(nodetask.Blocker, podsIncompatible, fmt.Sprintf("pods send up to %d bytes, but others accept only %d", sends, accepts), next, large...)
	default:
		j.Add(nodetask.Blocker, podsIncompatible, fmt.Sprintf("pods accept as little as %d bytes, but others send %d", accepts, sends), next, small...)
	}
}

func (j *judgement) hosts() {
	usual := usualHostSize(j.nodes)
	for _, node := range j.nodes {
		switch host, need := node.Host, node.Pod.RouteMTU+j.Overhead; {
		case host.RouteMTU < need:
			j.blamed[node.Name] = true
			j.Add(nodetask.Blocker, hostTooSmall,
				fmt.Sprintf("%s has %s, but pods that send %d need %d", host.Interface, sizeOf(host), node.Pod.RouteMTU, need),
				fmt.Sprintf("raise the host's MTU, or lower the pods': cnoctl migrate mtu --to %d", host.RouteMTU-j.Overhead), node.Name)
		case sizeOf(host) != usual:
			j.Add(nodetask.Warning, hostMTUDiffers,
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
