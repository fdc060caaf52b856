package mco

import (
	"crypto/sha256"
	"slices"
	"strconv"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/utils/ptr"

	"github.com/cnoctl/cnoctl/migrations"
)

// requirement is one field of a goal, as a test on a config.
type requirement struct {
	// what names the thing in messages.
	what string
	// metBy tests a decoded config. "Absent" has its own test, and is not the negation
	// of "present", because content that cannot be read must fail both.
	metBy func(*config) bool
	// outsideUsualRoles, if set, replaces metBy in a pool that the network operator's
	// MachineConfigs do not reach, such as arbiter.
	outsideUsualRoles func(*config) bool
	// gone is set if the thing must be absent.
	gone bool
	// templated is set if it comes from the MCO's templates, not our MachineConfigs.
	templated bool
	// role, if set, limits it to the pools that take that role's MachineConfigs.
	role string
}

// in returns the test for the configs of one pool.
func (r requirement) in(p *pool) func(*config) bool {
	if r.role != "" && !p.selectsRole(r.role) {
		return func(*config) bool { return true }
	}
	if r.outsideUsualRoles != nil && !p.usualRole {
		return r.outsideUsualRoles
	}
	return r.metBy
}

func requirementsOf(goal migrations.Machines) []requirement {
	var all []requirement
	if n := goal.MTUMigration; n != nil {
		want := migrationWith(*n)
		all = append(all, requirement{what: "the MTU migration", templated: true,
			metBy: func(c *config) bool { return c.migration == want }})
	}
	if goal.NoMTUMigration {
		all = append(all, requirement{what: "the MTU migration", templated: true, gone: true,
			metBy: func(c *config) bool { return !c.migration.present }})
	}
	if dual := goal.DualStack; dual != nil {
		all = append(all, requirement{what: "the IP families", templated: true,
			metBy: func(c *config) bool { return c.dualStack == *dual && c.singleStack != *dual }})
	}
	if goal.NetworkType != "" {
		all = append(all, requirement{what: "the network type", templated: true,
			metBy: func(c *config) bool {
				bothOtherPlugins := c.otherPlugin && goal.NetworkType != ovnKubernetes
				return c.networkType == goal.NetworkType || bothOtherPlugins
			}})
	}
	if goal.IPsec != "" {
		all = append(all, ipsecRequirement(goal.IPsec))
	}
	for _, f := range goal.Files {
		want := fileSum{known: true, sum: sha256.Sum256([]byte(f.Contents))}
		all = append(all, requirement{what: "file " + f.Path, role: f.Role,
			metBy: func(c *config) bool { return c.files[f.Path] == want }})
	}
	for _, f := range goal.NoFiles {
		ours := sha256.Sum256([]byte(f.Contents))
		all = append(all, requirement{what: "file " + f.Path, role: f.Role, gone: true, metBy: func(c *config) bool {
			got, exists := c.files[f.Path]
			someoneElses := got.known && got.sum != ours
			return !exists || someoneElses
		}})
	}
	return all
}

func ipsecRequirement(support migrations.HostSupport) requirement {
	r := requirement{what: "IPsec host support"}
	switch support {
	case migrations.HostSupportPresent:
		r.metBy = func(c *config) bool { return c.ipsecExtension }
	case migrations.HostSupportUnitPresent:
		r.metBy = func(c *config) bool { return c.ipsecExtension && c.ipsecUnit }
		r.outsideUsualRoles = func(c *config) bool { return c.ipsecExtension }
	case migrations.HostSupportGone:
		r.gone, r.metBy = true, func(c *config) bool { return !c.ipsecExtension }
	case migrations.HostSupportUnitGone:
		r.gone, r.metBy = true, func(c *config) bool { return !c.ipsecUnit }
		r.outsideUsualRoles = func(*config) bool { return true }
	default: // a plan written by a newer version must never pass untested
		r.what += " in the unknown state " + strconv.Quote(string(support))
		r.metBy = func(*config) bool { return false }
	}
	return r
}

// configTest says whether the named config is good enough for a pool.
type configTest func(p *pool, name string) bool

// satisfying passes the configs that meet every requirement.
func (s *Snapshot) satisfying(all []requirement) configTest {
	return func(p *pool, name string) bool {
		c := s.configs[name]
		if !c.readable() {
			return false
		}
		return !slices.ContainsFunc(all, func(r requirement) bool { return !r.in(p)(c) })
	}
}

// Carrying is what machines show of a migration; of nil, that they have none.
func Carrying(migration *operv1.MTUMigration) migrations.Machines {
	if migration == nil {
		return migrations.Machines{NoMTUMigration: true}
	}
	network := ptr.Deref(migration.Network, operv1.MTUMigrationValues{})
	hosts := ptr.Deref(migration.Machine, operv1.MTUMigrationValues{})
	return migrations.Machines{MTUMigration: &migrations.MTUNumbers{
		NetworkTo: ptr.Deref(network.To, 0), MachineTo: ptr.Deref(hosts.To, 0), MachineFrom: ptr.Deref(hosts.From, 0),
	}}
}

// migrationWith is the unit that the templates make of these numbers.
func migrationWith(n migrations.MTUNumbers) migration {
	text := func(mtu uint32) string {
		if mtu == 0 {
			return ""
		}
		return strconv.FormatUint(uint64(mtu), 10)
	}
	return migration{present: true, enabled: true,
		networkTo: text(n.NetworkTo), machineTo: text(n.MachineTo), machineFrom: text(n.MachineFrom)}
}

// migrationFor is the unit that the templates make of a published migration.
func migrationFor(m *configv1.MTUMigration) migration {
	if m == nil {
		return migration{}
	}
	network, machine := ptr.Deref(m.Network, configv1.MTUMigrationValues{}), ptr.Deref(m.Machine, configv1.MTUMigrationValues{})
	return migrationWith(migrations.MTUNumbers{
		NetworkTo:   ptr.Deref(network.To, 0),
		MachineTo:   ptr.Deref(machine.To, 0),
		MachineFrom: ptr.Deref(machine.From, 0),
	})
}
