package hostcheck

import (
	"fmt"

	"github.com/cnoctl/cnoctl/internal/checks/nodetask"
)

// ends sums up the paths that leave a node, or those that reach it.
type ends struct {
	count, widest int
}

func (e ends) with(path Path) ends { return ends{e.count + 1, max(e.widest, path.Carries)} }

// judgePaths blames a node if all its paths fail in one direction, and otherwise names each path that fails.
func judgePaths(findings *nodetask.Findings, m Measurement, size int) {
	leaving, reaching := map[string]ends{}, map[string]ends{}
	for _, node := range m.Nodes {
		for _, path := range node.Paths {
			leaving[node.Name], reaching[path.To] = leaving[node.Name].with(path), reaching[path.To].with(path)
		}
	}
	blamed := map[string]bool{}
	for _, node := range m.Nodes {
		if node.Host == nil {
			continue
		}
		out, in := leaving[node.Name], reaching[node.Name]
		switch {
		case m.ProbeSize < size:
			findings.Add(nodetask.Blocker, NotProbed, fmt.Sprintf("no packets of %d bytes were sent", size),
				fmt.Sprintf("cnoctl check hosts --mtu %d", size), node.Name)
		case out.count > 0 && node.Host.LiveMTU() < size:
			findings.Add(nodetask.Blocker, NotProbed,
				fmt.Sprintf("packets of %d bytes cannot be tried while the host has MTU %d", size, node.Host.LiveMTU()),
				"check again once a migration has raised the host's MTU", node.Name)
		case out.count > 0 && out.widest < size:
			narrow(findings, node.Name, "every path from the host", out.widest, size)
		case in.count > 1 && in.widest < size:
			narrow(findings, node.Name, "every path to the host", in.widest, size)
		default:
			continue
		}
		blamed[node.Name] = true
	}
	for _, node := range m.Nodes {
		for _, path := range node.Paths {
			if path.Carries < size && !blamed[node.Name] && !blamed[path.To] {
				narrow(findings, node.Name, "the path to "+path.To, path.Carries, size)
			}
		}
	}
}

func narrow(findings *nodetask.Findings, node, which string, carries, size int) {
	if carries == 0 {
		findings.Add(nodetask.Blocker, NoReply, which+" loses even a small ping",
			"let ICMP echo through firewalls; if it is let through, the network is down there", node)
		return
	}
	findings.Add(nodetask.Blocker, PathTooSmall, fmt.Sprintf("%s carries at most %d bytes of the %d needed", which, carries, size),
		"raise the MTU of the switch ports, hypervisors and routers on the way", node)
}
