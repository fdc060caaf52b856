package preflight

import (
	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/migrations"
)

// doings are the things that a plan does and that some kinds of cluster cannot follow.
type doings struct {
	installsIPsec, encrypts, removesIPsec bool
	addsFamily, dropsFamily               bool
	leavesSDN                             bool
}

// doingsOf finds none in a plan without a record to start from: that one is a repair, and must not be refused.
func doingsOf(plan migrations.Plan) doings {
	if plan.From == nil {
		return doings{}
	}
	from, to := plan.From, plan.Goal()
	before, after := config.IPsecMode(from), config.IPsecMode(to)
	return doings{
		installsIPsec: before == operv1.IPsecModeDisabled && after != operv1.IPsecModeDisabled,
		encrypts:      before != operv1.IPsecModeFull && after == operv1.IPsecModeFull,
		removesIPsec:  before != operv1.IPsecModeDisabled && after == operv1.IPsecModeDisabled,
		addsFamily:    !config.DualStack(from) && config.DualStack(to),
		dropsFamily:   config.DualStack(from) && !config.DualStack(to),
		leavesSDN: from.DefaultNetwork.Type == operv1.NetworkTypeOpenShiftSDN &&
			to.DefaultNetwork.Type == operv1.NetworkTypeOVNKubernetes,
	}
}

func (d doings) needsIPsec() bool { return d.installsIPsec || d.encrypts }

func (d doings) convertsStack() bool { return d.addsFamily || d.dropsFamily }
