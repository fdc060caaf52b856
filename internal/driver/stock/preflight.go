package stock

import (
	"context"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/workflow"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

// Obstacles lists the reasons why stock cannot carry a plan out just now.
func (d *Driver) Obstacles(ctx context.Context, plan migrations.Plan) ([]machine.Mark, error) {
	var marks []machine.Mark
	absent, err := d.Absent(ctx)
	if err != nil {
		return nil, err
	}
	// A refused spec is no obstacle: the plan was made from it, and replaces it with one that passes.
	degraded := d.view.Condition(operv1.OperatorStatusTypeDegraded)
	specRefused := degraded.Reason == invalidOperatorConfig
	tolerated := ""
	if specRefused || !workflow.Migrates(plan) {
		tolerated = degraded.Message
	}
	fault, err := d.fault(ctx, plan.SpecAfter(min(1, plan.Len())), tolerated)
	if err != nil {
		return nil, err
	}
	for _, mark := range []*machine.Mark{absent, fault} {
		if mark != nil {
			marks = append(marks, *mark)
		}
	}
	return marks, nil
}
