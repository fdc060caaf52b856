package control

import (
	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/configfile"
)

// Change is what a command asks for.
type Change struct {
	// Edit turns the user's spec into the wanted one.
	Edit func(*operv1.NetworkSpec) error
	// Force lifts the check for unsafe changes.
	Force bool
	// EvenIfMigrating lets a forced change cut a migration short.
	EvenIfMigrating bool
	// HostMTU is the administrator's word for the smallest host MTU; 0 if not given.
	HostMTU uint32

	// file is set if the change comes from one.
	file *configfile.File
}

// SetPodMTU is the edit that leads to a pod MTU. It also ends a migration that was started by hand.
func SetPodMTU(mtu uint32) func(*operv1.NetworkSpec) error {
	return func(spec *operv1.NetworkSpec) error {
		if config.ThirdParty(spec) {
			return refused("the network plugin is %q, whose MTU belongs to its own operator; follow its vendor's procedure", spec.DefaultNetwork.Type)
		}
		config.SetPodMTU(spec, mtu)
		if spec.Migration != nil && spec.Migration.NetworkType == "" {
			spec.Migration = nil
		}
		return nil
	}
}

// SetIPsec is the edit that leads to an IPsec mode.
func SetIPsec(mode operv1.IPsecMode) func(*operv1.NetworkSpec) error {
	return func(spec *operv1.NetworkSpec) error {
		if plugin := config.Normalized(spec).DefaultNetwork.Type; plugin != operv1.NetworkTypeOVNKubernetes {
			return refused("the network plugin is %q, and only OVNKubernetes has IPsec that cnoctl can manage", plugin)
		}
		if config.IPsecMode(spec) != mode {
			config.SetIPsecMode(spec, mode)
		}
		return nil
	}
}

// edited returns a copy of spec with the change made.
func (c Change) edited(spec *operv1.NetworkSpec) (*operv1.NetworkSpec, error) {
	spec = spec.DeepCopy()
	if c.Edit == nil {
		return spec, nil
	}
	return spec, c.Edit(spec)
}

// metBy reports whether a spec needs no editing to meet the change.
func (c Change) metBy(spec *operv1.NetworkSpec) bool {
	if spec == nil {
		return false
	}
	edited, err := c.edited(spec)
	return err == nil && config.Equivalent(spec, config.Defaulted(edited, spec, config.Cluster{}))
}
