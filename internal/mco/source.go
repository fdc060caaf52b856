package mco

import (
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/openshift/machine-config-operator/pkg/apihelpers"
	"k8s.io/apimachinery/pkg/api/equality"
	netutils "k8s.io/utils/net"

	"github.com/cnoctl/cnoctl/migrations"
)

// templateInput is what the MCO's templates make host networking from.
type templateInput struct {
	mtu         *configv1.MTUMigration
	dualStack   bool
	networkType string
}

// published is the template input as the cluster network config has it.
func (s *Snapshot) published() templateInput {
	if s.network == nil {
		return templateInput{}
	}
	cidrs := s.network.Spec.ServiceNetwork
	in := templateInput{
		networkType: s.network.Status.NetworkType,
		dualStack:   slices.ContainsFunc(cidrs, netutils.IsIPv4CIDRString) && slices.ContainsFunc(cidrs, netutils.IsIPv6CIDRString),
	}
	if m := s.network.Status.Migration; m != nil {
		in.mtu = m.MTU
		if m.NetworkType != "" {
			in.networkType = m.NetworkType
		}
	}
	return in
}

// ToldDualStack reports whether the cluster config asks the MCO for two address families.
func (s *Snapshot) ToldDualStack() bool { return s.published().dualStack }

// copied is the template input as the MCO last copied it.
func copied(spec *mcfgv1.ControllerConfigSpec) templateInput {
	in := templateInput{
		networkType: spec.NetworkType,
		dualStack:   spec.IPFamilies == mcfgv1.IPFamiliesDualStack || spec.IPFamilies == mcfgv1.IPFamiliesDualStackIPv6Primary,
	}
	if spec.Network != nil {
		in.mtu = spec.Network.MTUMigration
	}
	return in
}

// lacks names the first part of the goal that the input does not show, or is empty.
func (in templateInput) lacks(goal migrations.Machines) string {
	switch {
	case goal.MTUMigration != nil && migrationFor(in.mtu) != migrationWith(*goal.MTUMigration):
		return "the MTU migration"
	case goal.NoMTUMigration && in.mtu != nil:
		return "the end of the MTU migration"
	case goal.DualStack != nil && in.dualStack != *goal.DualStack:
		return "the IP families"
	case goal.NetworkType != "" && in.networkType != goal.NetworkType:
		return "the network type"
	}
	return ""
}

// templateLag names the first hop that has not passed the goal on to the
// templates. It is empty if none lags or the goal does not go through them.
func (s *Snapshot) templateLag(goal migrations.Machines) string {
	if goal.MTUMigration == nil && !goal.NoMTUMigration && goal.DualStack == nil && goal.NetworkType == "" {
		return ""
	}
	if s.network == nil {
		return "the cluster network config to exist"
	}
	published := s.published()
	if what := published.lacks(goal); what != "" {
		return "the cluster network config to show " + what
	}
	if s.controller == nil {
		return "the MCO to create its ControllerConfig"
	}
	seen := copied(&s.controller.Spec)
	if what := seen.lacks(goal); what != "" {
		return "the MCO to notice " + what
	}
	if goal.MTUMigration != nil && !equality.Semantic.DeepEqual(seen.mtu, published.mtu) {
		return "the MCO to notice the MTU migration"
	}
	get := func(string) (*mcfgv1.ControllerConfig, error) { return s.controller, nil }
	if apihelpers.IsControllerConfigCompleted(controllerConfigName, get) != nil {
		return "the MCO to update its templates"
	}
	return ""
}

// machineConfigLag names a MachineConfig that has yet to appear or go. Until it
// has, a target that meets the goal is about to be replaced by one that does not.
func (s *Snapshot) machineConfigLag(required []requirement) (string, *Block) {
	for _, r := range required {
		switch {
		case r.templated:
		case r.gone:
			if names := s.stillSupplying(r); len(names) > 0 {
				return fmt.Sprintf("the removal of %s from %s", r.what, counted("MachineConfig", names)), nil
			}
		default:
			if lacking := filter(s.pools, func(p *pool) bool { return !s.supplied(p, r) }); len(lacking) > 0 {
				return fmt.Sprintf("a MachineConfig with %s for %s", r.what, counted("pool", poolNames(lacking))),
					firstIn(lacking, func(p *pool) *Block { return s.notSelected(p, []requirement{r}) })
			}
		}
	}
	return "", nil
}

// supplied reports whether the pool selects a source that meets the requirement.
func (s *Snapshot) supplied(p *pool, r requirement) bool {
	return slices.ContainsFunc(s.sources, func(c *config) bool {
		return p.configSelector.Matches(c.labels) && r.in(p)(c)
	})
}

// stillSupplying names the sources that give some machine a thing that must go.
func (s *Snapshot) stillSupplying(r requirement) []string {
	var names []string
	for _, c := range s.sources {
		if slices.ContainsFunc(s.pools, func(p *pool) bool { return p.configSelector.Matches(c.labels) && !r.in(p)(c) }) {
			names = append(names, c.name)
		}
	}
	return names
}
