package operator

import (
	"context"
	"errors"
	"fmt"
	"io"

	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/client-go/rest"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/driver/native"
	"github.com/cnoctl/cnoctl/internal/driver/operands"
	"github.com/cnoctl/cnoctl/internal/release"
	"github.com/cnoctl/cnoctl/internal/terminal"
	"github.com/cnoctl/cnoctl/migrations"
)

// DryRun lists what this operator would change on taking a cluster over. It writes nothing, and needs no lease.
func DryRun(ctx context.Context, config *rest.Config, release release.Release, out io.Writer) error {
	c, err := cluster.Connect(config)
	if err != nil {
		return err
	}
	view, err := c.Read(ctx)
	if err != nil {
		return err
	}
	if view.Records.Applied == nil || view.Operator == nil {
		return errors.New("no configuration is applied, so there is nothing to take over: the operator would install the network")
	}
	driver := native.NewDriver(native.NewRenderer(c, operands.NewApplier(c), release), view)
	moves, err := driver.Takeover(ctx)
	if err != nil {
		return err
	}
	var rows [][]string
	count := map[native.Action]int{}
	for _, move := range moves {
		rows = append(rows, []string{string(move.Action), move.Object})
		count[move.Action]++
	}
	terminal.Table(out, rows)
	terminal.Line(out, "%d adopted as they are, %d created, %d updated, %d deleted, %s restarted. "+
		"Every other object is left alone. Nothing was written.",
		count[native.Adopt], count[native.Create], count[native.Update], count[native.Delete],
		terminal.Count(count[native.Restart], "workload"))
	warnings, err := takeoverWarnings(ctx, c, view, release.Version)
	for _, warning := range warnings {
		terminal.Line(out, "Warning: %s", warning)
	}
	return err
}

func takeoverWarnings(
	ctx context.Context, c *cluster.Cluster, view *cluster.View, release string,
) (warnings []string, err error) {
	if running := view.Operator.Status.Version; running != "" && running != release {
		warnings = append(warnings,
			fmt.Sprintf("the cluster runs release %s and RELEASE_VERSION is %s, so every workload would be replaced",
				running, release))
	}
	progressing := view.Condition(operv1.OperatorStatusTypeProgressing).Status == operv1.ConditionTrue
	if view.Records.Running() != nil || progressing || view.DegradedMessage() != "" {
		warnings = append(warnings,
			"a change is under way or the operator is degraded; let it settle first, or half-applied objects are adopted as they are")
	}
	facts, err := c.Facts(ctx, view)
	if err != nil {
		return warnings, err
	}
	desired, _ := view.Desired()
	plan, err := migrations.For(migrations.Request{Applied: view.Records.Applied, Desired: desired, Facts: facts, Prove: true})
	switch {
	case err != nil:
		warnings = append(warnings, "the written configuration would be rejected: "+err.Error())
	case plan.Len() > 0:
		warnings = append(warnings,
			fmt.Sprintf("the written configuration is not yet applied, and would start a workflow: %s, %s per node",
				plan.Kind, terminal.Count(plan.RebootsPerNode, "reboot")))
	}
	return warnings, nil
}
