package mco

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/cnoctl/cnoctl/migrations"
)

// System is an operating system on which an extension in the booted config does not prove its packages.
type System string

// The MCO skips extensions on RHEL. On Fedora CoreOS it skips them or asks for a package
// named ipsec, which does not exist. On CentOS Stream CoreOS it depends on the image's ID.
const (
	RHEL         System = "RHEL"
	FedoraCoreOS System = "Fedora CoreOS"
	CentOSCoreOS System = "CentOS Stream CoreOS"
)

const osIDLabel = "node.openshift.io/os_id"

// systemOf is empty for RHEL CoreOS, which in newer releases has the ID of RHEL itself.
func systemOf(n *corev1.Node) System {
	image := n.Status.NodeInfo.OSImage
	switch {
	case strings.HasPrefix(image, string(FedoraCoreOS)):
		return FedoraCoreOS
	case strings.HasPrefix(image, string(CentOSCoreOS)):
		return CentOSCoreOS
	case n.Labels[osIDLabel] == "rhel" && !strings.Contains(image, "CoreOS"):
		return RHEL
	}
	return ""
}

// NodesRunning returns the nodes with that operating system, sorted.
func (s *Snapshot) NodesRunning(system System) []string {
	return nodeNames(filter(s.linux, func(n *node) bool { return n.system == system }))
}

// LayeredPools returns the pools whose nodes boot an image that is built on the cluster, sorted.
func (s *Snapshot) LayeredPools() []string {
	return poolNames(filter(s.pools, func(p *pool) bool { return p.count(func(n *node) bool { return n.layered }) > 0 }))
}

// IPsecGaps returns the pools that the network operator's IPsec MachineConfigs will not
// reach, and for which the administrator's own lack the extension, or have it with no
// unit that is known to start it.
func (s *Snapshot) IPsecGaps() (noExtension, notStarted []string) {
	extension, byUser := ipsecRequirement(migrations.HostSupportPresent), s.UserIPsec()
	for _, p := range s.pools {
		switch {
		case p.usualRole && !byUser:
		case !s.supplied(p, extension):
			noExtension = append(noExtension, p.Name)
		case !p.usualRole && !s.startsIPsec(p):
			notStarted = append(notStarted, p.Name)
		}
	}
	return noExtension, notStarted
}

func (s *Snapshot) startsIPsec(p *pool) bool {
	return slices.ContainsFunc(s.sources, func(c *config) bool { return c.ipsecUnit && p.configSelector.Matches(c.labels) })
}
