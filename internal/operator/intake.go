package operator

import (
	"errors"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

// proposal is the planner's answer to the user's spec.
type proposal struct {
	plan    migrations.Plan
	refusal *migrations.Refusal
	// hostMTU is what the planner knew when it refused; zero if nothing.
	hostMTU uint32
}

// nextPlan returns the plan of the workflow that a proposal starts, or nil if it
// starts none. Current is the last workflow, or a running one that may be replaced.
func nextPlan(current *store.Workflow, p proposal, applied *operv1.NetworkSpec) (*migrations.Plan, error) {
	running := current != nil && !current.Phase.Ended()
	if p.refusal != nil {
		repeated := current != nil && current.Phase == machine.Rejected && current.Message == p.refusal.Error()
		// A bad edit is no reason to drop a rollout that someone asked for.
		if repeated || running && current.Approved {
			return nil, nil
		}
		refused := migrations.Plan{Kind: migrations.Update, From: applied}
		if applied == nil {
			refused.Kind = migrations.Install
		}
		return &refused, nil
	}
	plan := p.plan
	if plan.Len() == 0 {
		if current != nil && (current.Phase == machine.Succeeded || current.Phase == machine.Aborted) {
			return nil, nil
		}
		plan = plan.Recheck()
	}
	// A plan that a phase has rejected would only be rejected again, without end.
	if running && !current.Approved || current != nil && current.Phase == machine.Rejected {
		waiting, err1 := store.Digest(current.Plan)
		wanted, err2 := store.Digest(plan)
		if err := errors.Join(err1, err2); err != nil || waiting == wanted {
			return nil, err
		}
	}
	return &plan, nil
}
