package phases

import (
	"cmp"
	"fmt"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

// pending waits until someone has approved the plan.
func (s scope) pending() Result {
	w := s.Workflow
	if w.Approved {
		return Result{Done: true}
	}
	reason := cmp.Or(w.Plan.ApprovalReason, "this edit cannot safely be made at once")
	consequence := "nothing changes until it is approved"
	if w.Plan.RebootsPerNode > 0 {
		consequence = fmt.Sprintf("the plan reboots every node %d times, and %s", w.Plan.RebootsPerNode, consequence)
	}
	command := "cnoctl approve"
	if mtu := requestedMTU(w.Plan); mtu != 0 {
		command += fmt.Sprintf(" (or cnoctl migrate mtu --to %d)", mtu)
	}
	return Result{Message: "approval", Blocked: &machine.Mark{
		Cause:   names.CauseAwaitingApproval,
		Message: reason + "; " + consequence,
		Next:    fmt.Sprintf("%s, or annotate the operator config with %s=%s", command, names.ApproveAnnotation, w.ID),
	}}
}

// requestedMTU is the new pod MTU if the user's own edit names one for the running plugin, and otherwise 0.
func requestedMTU(plan migrations.Plan) uint32 {
	from, goal := plan.From, plan.Goal()
	samePlugin := from != nil && from.DefaultNetwork.Type == goal.DefaultNetwork.Type
	goalIsUsersOwn := len(plan.Edit) == 0
	if samePlugin && goalIsUsersOwn && config.PodMTU(from) != config.PodMTU(goal) {
		return config.PodMTU(goal)
	}
	return 0
}
