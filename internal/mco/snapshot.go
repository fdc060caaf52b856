package mco

import (
	"cmp"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/cnoctl/cnoctl/internal/names"
)

// Snapshot is one reading of everything between the network config and the
// machines. It never changes once Observe has returned it.
type Snapshot struct {
	network    *configv1.Network        // nil if absent
	controller *mcfgv1.ControllerConfig // nil if absent
	configs    map[string]*config

	// The rest is sorted by name.
	sources           []*config // the configs that are not rendered
	pools, emptyPools []*pool   // with and without members
	linux, windows    []*node
	strays            []*node // Linux nodes in no pool
}

func newSnapshot(network *configv1.Network, controller *mcfgv1.ControllerConfig, pools []mcfgv1.MachineConfigPool, nodes []*corev1.Node) *Snapshot {
	s := &Snapshot{network: network, controller: controller}
	all := make([]*pool, len(pools))
	for i := range pools {
		all[i] = newPool(&pools[i])
	}
	slices.SortFunc(all, func(a, b *pool) int { return cmp.Compare(a.Name, b.Name) })

	slices.SortFunc(nodes, func(a, b *corev1.Node) int { return cmp.Compare(a.Name, b.Name) })
	for _, n := range nodes {
		s.addNode(all, n)
	}

	for _, p := range all {
		if len(p.members) > 0 {
			s.pools = append(s.pools, p)
		} else {
			s.emptyPools = append(s.emptyPools, p)
		}
	}
	return s
}

func (s *Snapshot) addNode(pools []*pool, obj *corev1.Node) {
	n := new(readNode(obj))
	if obj.Labels[corev1.LabelOSStable] == string(corev1.Windows) {
		s.windows = append(s.windows, n)
		return
	}
	s.linux = append(s.linux, n)
	if p := poolFor(pools, obj.Labels); p != nil {
		p.members = append(p.members, n)
	} else {
		s.strays = append(s.strays, n)
	}
}

// configsInUse names the configs that a pool targets or a member is on or bound for.
func (s *Snapshot) configsInUse() map[string]bool {
	names := map[string]bool{}
	for _, p := range slices.Concat(s.pools, s.emptyPools) {
		names[p.target()] = true
		for _, n := range p.members {
			names[n.current], names[n.desired] = true, true
		}
	}
	delete(names, "")
	return names
}

func (s *Snapshot) setConfigs(configs map[string]*config) {
	s.configs = configs
	for _, c := range configs {
		if !c.rendered {
			s.sources = append(s.sources, c)
		}
	}
	slices.SortFunc(s.sources, func(a, b *config) int { return cmp.Compare(a.name, b.name) })
}

// HasPools reports whether any pool has members, which is to say that an MCO
// manages the machines.
func (s *Snapshot) HasPools() bool { return len(s.pools) > 0 }

// PoolNames returns the pools with members, sorted.
func (s *Snapshot) PoolNames() []string { return poolNames(s.pools) }

// Roles returns the roles a MachineConfig needs a copy for to reach every machine,
// sorted: master, worker, and the role of each pool with members that selects
// neither, such as arbiter. It is empty without pools.
func (s *Snapshot) Roles() []string {
	if !s.HasPools() {
		return nil
	}
	roles := []string{master, worker}
	for _, p := range s.pools {
		if !p.usualRole && p.selectsRole(p.Name) {
			roles = append(roles, p.Name)
		}
	}
	slices.Sort(roles)
	return roles
}

// WindowsNodes returns the nodes that the MCO never manages, sorted.
func (s *Snapshot) WindowsNodes() []string { return nodeNames(s.windows) }

// LinuxNodes counts the nodes that are not Windows nodes.
func (s *Snapshot) LinuxNodes() int { return len(s.linux) }

// NotReadyNodes counts the Linux nodes whose Ready condition is not True.
func (s *Snapshot) NotReadyNodes() int {
	return len(filter(s.linux, func(n *node) bool { return !n.ready }))
}

// BootIDs returns each Linux node's boot ID by node name.
func (s *Snapshot) BootIDs() map[string]string {
	ids := make(map[string]string, len(s.linux))
	for _, n := range s.linux {
		ids[n.name] = n.bootID
	}
	return ids
}

// UserIPsec reports whether the user supplies IPsec host support: both the master
// and the worker role have a MachineConfig annotated as doing so.
func (s *Snapshot) UserIPsec() bool {
	supplied := func(role string) bool {
		return slices.ContainsFunc(s.sources, func(c *config) bool {
			return c.userIPsec && c.labels[mcfgv1.MachineConfigRoleLabelKey] == role
		})
	}
	return supplied(master) && supplied(worker)
}

// ForeignIPsec returns the MachineConfigs that bring IPsec host support and are
// not the network operator's, sorted.
func (s *Snapshot) ForeignIPsec() []string {
	var foreign []string
	for _, c := range s.sources {
		ours := c.name == names.IPsecMasterMachineConfig || c.name == names.IPsecWorkerMachineConfig
		foreignExtension := c.ipsecExtension && !ours
		if c.userIPsec || foreignExtension {
			foreign = append(foreign, c.name)
		}
	}
	return foreign
}

// HasMachineConfig reports whether a MachineConfig of that name exists. Rendered
// configs do not count.
func (s *Snapshot) HasMachineConfig(name string) bool {
	c := s.configs[name]
	return c != nil && !c.rendered
}

func filter[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func poolNames(pools []*pool) []string {
	var names []string
	for _, p := range pools {
		names = append(names, p.Name)
	}
	return names
}

func nodeNames(nodes []*node) []string {
	var names []string
	for _, n := range nodes {
		names = append(names, n.name)
	}
	return names
}
