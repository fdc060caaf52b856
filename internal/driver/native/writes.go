package native

import (
	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/config/specdiff"
	"github.com/cnoctl/cnoctl/migrations"
)

// Writes returns the user's spec as it will read once a plan has begun. The steps' own specs never reach it.
func (Backend) Writes(view *cluster.View, plan migrations.Plan) ([]*operv1.NetworkSpec, error) {
	written, _ := view.Desired()
	edited, err := specdiff.Apply(written, plan.Edit)
	return []*operv1.NetworkSpec{edited}, err
}
