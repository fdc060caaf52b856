package mtucheck

import (
	"fmt"

	"github.com/cnoctl/cnoctl/internal/checks/nodetask"
)

// layer is the hosts' network or the pods'.
type layer string

const (
	hostLayer layer = "host"
	podLayer  layer = "pod"
)

// of returns the field of a node that holds this layer's figures.
func (l layer) of(node *Node) **Endpoint {
	if l == hostLayer {
		return &node.Host
	}
	return &node.Pod
}

// crossing is a path between two nodes, and what it must carry.
type crossing struct {
	from, to       string
	carries, needs int
}

// crossings asks of each path only what its two ends allow: a fault in an end has a finding of its own.
func (j *judgement) crossings(l layer) (all []crossing) {
	ends := map[string]*Endpoint{}
	for _, node := range j.nodes {
		if !j.blamed[node.Name] {
			ends[node.Name] = *l.of(&node)
		}
	}
	for _, node := range j.nodes {
		for _, path := range (*l.of(&node)).Paths {
			from, to := ends[node.Name], ends[path.To]
			if from == nil || to == nil {
				continue
			}
			needs := min(from.RouteMTU, to.MTU)
			if l == hostLayer {
				// Hosts adapt to a limit that a router reports, but the tunnel does not.
				needs = min(needs, max(path.Sends, node.Pod.RouteMTU+j.Overhead))
			}
			all = append(all, crossing{from: node.Name, to: path.To, carries: path.Carries, needs: needs})
		}
	}
	return all
}

// paths blames a node if all its paths fail, and otherwise names the far end of each path that does.
func (j *judgement) paths(l layer) {
	var failed []crossing
	sound := map[string]bool{}
	for _, c := range j.crossings(l) {
		if c.carries >= c.needs {
			sound[c.from], sound[c.to] = true, true
		} else {
			failed = append(failed, c)
		}
	}
	// widest holds, of each node with no sound path, the best of the rest.
	widest := map[string]crossing{}
	for _, c := range failed {
		if sound[c.from] && sound[c.to] {
			j.narrow(l, c.from, "the path to "+c.to, c)
		}
		for _, end := range []string{c.from, c.to} {
			if best, seen := widest[end]; !sound[end] && (!seen || c.carries > best.carries) {
				widest[end] = c
			}
		}
	}
	for _, node := range j.nodes {
		if c, found := widest[node.Name]; found {
			j.narrow(l, node.Name, "every path", c)
		}
	}
}

func (j *judgement) narrow(l layer, node, which string, c crossing) {
	j.blamed[node] = true
	if c.carries == 0 {
		j.Add(nodetask.Blocker, noReply, fmt.Sprintf("between %ss, %s loses even a small ping", l, which),
			"let ICMP echo through firewalls and admin network policies; if it is let through, the network is down there", node)
		return
	}
	next := "raise the MTU of the NICs, hypervisors and switch ports on the way"
	if l == podLayer {
		next = "the hosts' path is wide enough, so look at the tunnel: its offload, IPsec, and the plugin's log on the node"
	}
	j.Add(nodetask.Blocker, pathTooSmall, fmt.Sprintf("between %ss, %s carries at most %d bytes of the %d needed", l, which, c.carries, c.needs), next, node)
}
