package phases

import (
	"fmt"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/machine"
)

// pending holds a plan until someone has consented to its reboots.
func (s scope) pending() Result {
	w := s.Workflow
	if w.Approved {
		return Result{Done: true}
	}
	from, goal := w.Plan.From, w.Plan.Goal()
	what, next := "this edit cannot be applied directly", "cnoctl approve"
	switch {
	case from == nil:
	case from.DefaultNetwork.Type != goal.DefaultNetwork.Type:
		what = fmt.Sprintf("spec.defaultNetwork.type cannot go from %s to %s directly", from.DefaultNetwork.Type, goal.DefaultNetwork.Type)
	case len(w.Plan.Edit) > 0:
		what = fmt.Sprintf("IPsec needs the MTU lowered from %d to %d first", config.PodMTU(from), config.PodMTU(goal))
	default:
		what = fmt.Sprintf("%s cannot go from %d to %d directly", config.MTUField(goal), config.PodMTU(from), config.PodMTU(goal))
		next += fmt.Sprintf(" (or cnoctl migrate mtu --to %d)", config.PodMTU(goal))
	}
	return Result{Message: "approval", Blocked: &machine.Mark{
		Cause:   "AwaitingApproval",
		Message: fmt.Sprintf("%s; the plan reboots every node %d times, and nothing is applied until it is approved", what, w.Plan.RebootsPerNode),
		Next:    fmt.Sprintf("%s, or annotate the operator config with %s=%s", next, names.ApproveAnnotation, w.ID),
	}}
}
