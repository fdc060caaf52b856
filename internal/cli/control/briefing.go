package control

import (
	"context"
	"errors"
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/terminal"
	"github.com/cnoctl/cnoctl/internal/workflow"
	"github.com/cnoctl/cnoctl/migrations"
)

// Briefing is what approvers want to know of a proposal, beyond its plan.
type Briefing struct {
	// Steps has an entry for each of the plan's.
	Steps []StepBriefing
	// Workloads says what they notice, and Passed which checks found nothing.
	Workloads, Passed []string
	PauseAfterStep    bool
}

// StepBriefing tells of one step.
type StepBriefing struct {
	// Commands would do the same by hand.
	Commands []string
	// GoingBack says what an abort costs once the step has begun.
	GoingBack string
}

// Brief works out a proposal's briefing. It writes nothing.
func (s *Session) Brief(ctx context.Context, p *Proposal) (*Briefing, error) {
	view, err := s.read(ctx)
	if err != nil {
		return nil, err
	}
	facts, err := s.Cluster.Facts(ctx, view)
	if err != nil {
		return nil, err
	}
	drains := view.Infrastructure.ControlPlaneTopology != configv1.SingleReplicaTopologyMode
	briefing := &Briefing{Workloads: workloadsNotice(p.Plan, drains), Passed: p.passed, PauseAfterStep: p.change.PauseAfterStep}
	machines, err := s.Cluster.Machines(ctx)
	if err != nil {
		return nil, err
	}
	for i := range p.Plan.Steps {
		commands, err := equivalentCommands(p.Plan, i, machines.Sizes())
		if err != nil {
			return nil, err
		}
		back, err := costOfGoingBack(p.Plan, i+1, facts)
		if err != nil {
			return nil, err
		}
		briefing.Steps = append(briefing.Steps, StepBriefing{Commands: commands, GoingBack: back})
	}
	return briefing, nil
}

// costOfGoingBack asks the planner that an abort would ask.
func costOfGoingBack(plan migrations.Plan, step int, facts migrations.Facts) (string, error) {
	if plan.Undoes != nil {
		return "this is itself a way back, which cannot be aborted", nil
	}
	back, err := migrations.Back(plan, step, false, plan.SpecAfter(step), facts)
	if refusal, is := errors.AsType[*migrations.Refusal](err); is {
		return "abort is refused, since " + refusal.Faults[0].Field + " " + refusal.Faults[0].Message, nil
	}
	if err != nil {
		return "", fmt.Errorf("planning the way back from step %d: %w", step, err)
	}
	cost := fmt.Sprintf("abort takes %s and no reboot", terminal.Count(back.Len(), "step"))
	if back.RebootsPerNode > 0 {
		cost = fmt.Sprintf("abort takes %s and at most %s per node",
			terminal.Count(back.Len(), "step"), terminal.Count(back.RebootsPerNode, "reboot"))
	}
	if restarts := restartsPerNode(back); restarts > 0 {
		cost += fmt.Sprintf(", and restarts %s at most %s on each node", names.OVNNode, terminal.Times(restarts))
	}
	for i, earlier := range slices.Backward(plan.Steps[:step]) {
		if earlier.NoReturn != "" {
			return fmt.Sprintf("%s; step %d and those before it stay in effect", cost, i+1), nil
		}
	}
	return cost, nil
}

// workloadsNotice says what a plan means for the pods on a cluster.
func workloadsNotice(plan migrations.Plan, drains bool) (notices []string) {
	byHand := workflow.ChangesPlugin(plan)
	switch rounds := terminal.Count(plan.RebootsPerNode, "round"); {
	case plan.RebootsPerNode == 0:
		notices = append(notices, "No node reboots, and no workload is evicted.")
	case drains:
		notices = append(notices, "There "+isOrAre(plan.RebootsPerNode)+" "+rounds+" of reboots. A node is drained first, "+
			"within the disruption budgets, so its pods are evicted and their connections end. "+
			"A workload with one replica is down until it has started elsewhere.")
	default:
		notices = append(notices, "There "+isOrAre(plan.RebootsPerNode)+" "+rounds+" of reboots. No node is drained, "+
			"so its pods are down until it is back.")
	}
	if byHand {
		notices = append(notices, "The pod network is down from the switch until you have rebooted every node.")
	}
	if slices.ContainsFunc(plan.Steps, migrations.Step.AllowsAll) {
		notices = append(notices, "The change is forced past the check for unsafe changes. Expect an outage.")
	}
	if plan.Live() {
		notices = append(notices, liveNotices(plan)...)
	}
	if slices.ContainsFunc(plan.Steps, func(step migrations.Step) bool { return !liveStep(step) }) {
		notices = append(notices, "The network's own pods restart where their settings change, which can briefly interrupt traffic on a node.")
	}
	if plan.From == nil {
		return notices
	}
	if from, to := config.PodMTU(plan.From), config.PodMTU(plan.Goal()); from != to {
		notices = append(notices, fmt.Sprintf("The pods' MTU goes from %d to %d.", from, to))
	}
	if !config.DualStack(plan.From) && config.DualStack(plan.Goal()) {
		notices = append(notices, "A pod gets an address of the second family only when it is next created.")
	}
	return notices
}

func isOrAre(n int) string {
	if n == 1 {
		return "is"
	}
	return "are"
}
