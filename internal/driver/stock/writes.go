package stock

import (
	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/migrations"
	"github.com/cnoctl/cnoctl/phases"
)

// Writes returns the user's spec as it will read in each step of a plan.
func (Backend) Writes(view *cluster.View, plan migrations.Plan) ([]*operv1.NetworkSpec, error) {
	spec, _ := view.Desired()
	var specs []*operv1.NetworkSpec
	for i := range plan.Steps {
		task := phases.Task{Workflow: &store.Workflow{Plan: plan, Step: i + 1}, Applied: plan.SpecAfter(i)}
		var err error
		spec, err = specFor(task, spec)
		if err != nil {
			return nil, err
		}
		specs = append(specs, spec)
	}
	return specs, nil
}
