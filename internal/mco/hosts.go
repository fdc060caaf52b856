package mco

import (
	"slices"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/cnoctl/cnoctl/internal/names"
)

// nmstateDir holds the files from which NMState builds br-ex, in place of configure-ovs.
const nmstateDir = "/etc/nmstate/openshift/"

// HostPool is a pool, as far as a change of its hosts' MTU goes.
type HostPool struct {
	Name string
	// Roles are those whose MachineConfigs it takes, of master, worker and the pools' names. Its own comes first.
	Roles []string
	Nodes []HostNode
	// NMStateFile is a file of the pool's from which NMState builds br-ex, if there is one.
	NMStateFile string
}

// HostNode is a member of a pool.
type HostNode struct {
	Name   string
	Labels labels.Set
}

// HostPools returns every pool, those with members first.
func (s *Snapshot) HostPools() []HostPool {
	all := slices.Concat(s.pools, s.emptyPools)
	pools := make([]HostPool, len(all))
	for i, p := range all {
		pools[i] = HostPool{Name: p.Name, NMStateFile: s.nmstateFile(p)}
		for _, role := range slices.Concat([]string{p.Name, worker, master}, poolNames(all)) {
			if p.selectsRole(role) && !slices.Contains(pools[i].Roles, role) {
				pools[i].Roles = append(pools[i].Roles, role)
			}
		}
		for _, n := range p.members {
			pools[i].Nodes = append(pools[i].Nodes, HostNode{Name: n.name, Labels: n.labels})
		}
	}
	return pools
}

// RolesByNode returns the roles whose MachineConfigs each pool member takes.
func (s *Snapshot) RolesByNode() map[string][]string {
	roles := map[string][]string{}
	for _, p := range s.HostPools() {
		for _, n := range p.Nodes {
			roles[n.Name] = p.Roles
		}
	}
	return roles
}

// nmstateFile looks at the sources too, which the pool's target may not have caught up with.
func (s *Snapshot) nmstateFile(p *pool) string {
	selected := filter(s.sources, func(c *config) bool { return p.configSelector.Matches(c.labels) })
	var found []string
	for _, c := range filter(append(selected, s.configs[p.target()]), (*config).readable) {
		for path := range c.files {
			if strings.HasPrefix(path, nmstateDir) {
				found = append(found, path)
			}
		}
	}
	if len(found) == 0 {
		return ""
	}
	return slices.Min(found)
}

// HostMTURoles returns the roles for which we have made the hosts' MTU permanent.
func (s *Snapshot) HostMTURoles() (roles []string) {
	for _, c := range s.sources {
		if role := c.labels[mcfgv1.MachineConfigRoleLabelKey]; c.name == names.HostMTUMachineConfig(role) {
			roles = append(roles, role)
		}
	}
	return roles
}
