package preflight

import (
	"github.com/cnoctl/cnoctl/internal/names"
)

// noteWindowsNodes files the Windows nodes under what they will miss. IPsec and a second
// family cannot be had there at all, so there is nothing to repeat by hand.
func (g *gatherer) noteWindowsNodes() {
	nodes, does := g.machines.WindowsNodes(), g.doings
	linuxOnly := does.needsIPsec() || does.removesIPsec || does.convertsStack()
	if g.scope.Reboots && (g.scope.MigratesMTU || !linuxOnly) {
		g.Windows = nodes
	}
	if does.encrypts {
		g.WindowsUnencrypted = nodes
	}
	if does.addsFamily {
		g.WindowsSingleStack = nodes
	}
}

func windowsNodes(f Facts) (found []Finding) {
	const list = ": oc get nodes -l kubernetes.io/os=windows"
	if len(f.Windows) > 0 {
		found = append(found, Finding{Warning, WindowsNodes,
			"a change to the hosts does not reach " + names.Counted("Windows node", f.Windows),
			"make the same change there yourself" + list})
	}
	if len(f.WindowsUnencrypted) > 0 {
		found = append(found, Finding{Warning, WindowsNodes,
			"pod traffic to and from " + names.Counted("Windows node", f.WindowsUnencrypted) + " stays unencrypted",
			"keep workloads that need encryption on Linux nodes" + list})
	}
	if len(f.WindowsSingleStack) > 0 {
		found = append(found, Finding{Warning, WindowsNodes,
			"pods on " + names.Counted("Windows node", f.WindowsSingleStack) + " keep one address family",
			"keep their Services on the first family" + list})
	}
	return found
}
