package control

import (
	"context"

	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/client-go/rest"

	"github.com/cnoctl/cnoctl/internal/access"
	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/driver"
	"github.com/cnoctl/cnoctl/internal/driver/native"
	"github.com/cnoctl/cnoctl/internal/driver/stock"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

// backend is all that differs, for the CLI, between the two operators.
type backend interface {
	// Permissions are those needed beyond submitting a workflow.
	Permissions() []access.Rule
	// Obstacles are the operator's own reasons not to start a plan.
	Obstacles(context.Context, *cluster.Cluster, *cluster.View, migrations.Plan) ([]machine.Mark, error)
	// Writes returns the user's spec as it will read after each edit that a plan makes.
	Writes(*cluster.View, migrations.Plan) ([]*operv1.NetworkSpec, error)
	// Runner names who advances workflows just now; empty if nobody does.
	Runner(context.Context, *cluster.Cluster) (string, error)
	// Notes are what a person should know about a running workflow.
	Notes(view *cluster.View, runner string) []string
	// Interruption is the mark that the running workflow would have, were anybody advancing it; nil if its step is in place.
	Interruption(context.Context, *cluster.Cluster, *cluster.View) (*machine.Mark, error)
	// Settle finishes the records of a workflow that has ended.
	Settle(context.Context, *cluster.Cluster, *cluster.View) error
	// Drive does this process's share of advancing workflows, until the context ends.
	Drive(ctx context.Context, c *cluster.Cluster, config *rest.Config, changed *kube.Signal, passed func(error)) error
	// Restore puts an interrupted step back, and reports whether it is in place.
	Restore(context.Context, *cluster.Cluster, *cluster.View) (bool, error)
	// Traces lists what cleanup removes.
	Traces(context.Context, *cluster.Cluster, *cluster.View) ([]driver.Trace, error)
}

func backendFor(mode cluster.Mode) backend {
	return map[cluster.Mode]backend{cluster.Native: native.Backend{}, cluster.Stock: stock.Backend{}}[mode]
}
