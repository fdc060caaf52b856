package phases

import (
	"fmt"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/machine"
)

// pending holds a plan until someone has consented to its reboots.
func (s scope) pending() Result {
	w := s.Workflow
	if w.Approved {
		return Result{Done: true}
	}
	from, to := config.PodMTU(w.Plan.From), config.PodMTU(w.Plan.Goal())
	next := fmt.Sprintf("cnoctl migrate mtu --to %d", to)
	if config.IPsecMode(w.Plan.Goal()) != config.IPsecMode(w.Plan.From) && len(w.Plan.Edit) > 0 {
		next = "cnoctl ipsec enable"
	}
	return Result{Message: "approval", Blocked: &machine.Mark{
		Cause: "AwaitingApproval",
		Message: fmt.Sprintf("%s cannot go from %d to %d directly; the migration reboots every node %d times, and nothing is applied until it is approved",
			config.MTUField(w.Plan.Goal()), from, to, w.Plan.RebootsPerNode),
		Next: next,
	}}
}
