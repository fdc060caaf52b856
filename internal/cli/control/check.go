package control

import (
	"cmp"
	"context"
	"slices"

	operv1 "github.com/openshift/api/operator/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/cnoctl/cnoctl/internal/access"
	"github.com/cnoctl/cnoctl/internal/checks/preflight"
	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/release/support"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

// CheckCluster runs the preflight alone, as for a change that reboots every node and migrates the MTU. It writes nothing.
func (s *Session) CheckCluster(ctx context.Context, ignoreBudgets bool) (preflight.Report, error) {
	missing, err := access.Missing(ctx, s.Cluster.Live, slices.Concat(access.Read(), access.Submit(), s.backend.Permissions()))
	if err != nil {
		return preflight.Report{}, err
	}
	facts, err := s.standingFacts(ctx, ignoreBudgets)
	// If the cluster cannot be read, the missing permissions are the whole answer.
	if err != nil && (!apierrors.IsForbidden(err) || len(missing) == 0) {
		return preflight.Report{}, err
	}
	facts.MissingPermissions, facts.OperatorDown = missing, !s.Operator.Alive
	return preflight.Judge(facts), nil
}

func (s *Session) standingFacts(ctx context.Context, ignoreBudgets bool) (preflight.Facts, error) {
	view, err := s.read(ctx)
	if err != nil {
		return preflight.Facts{}, err
	}
	machines, err := s.Cluster.Machines(ctx)
	if err != nil {
		return preflight.Facts{}, err
	}
	applied := cmp.Or(view.Records.Applied, &operv1.NetworkSpec{})
	kind, err := s.kindOfCluster(ctx, view)
	if err != nil {
		return preflight.Facts{}, err
	}
	facts, err := s.gather(ctx, view, machines, migrations.Plan{From: applied, RebootsPerNode: 1}, preflight.Scope{
		Reboots: true, MigratesMTU: true, Unplanned: true, IgnoreBudgets: ignoreBudgets,
		Fields: []string{
			config.MTUField(applied), "spec.migration", "spec.clusterNetwork", "spec.serviceNetwork",
			"spec.defaultNetwork.ovnKubernetesConfig.ipsecConfig",
		},
	})
	facts.LiveMigration = s.Operator.Mode == cluster.Stock && view.LiveMigration()
	facts.UnknownRelease = support.Warning(kind)
	if err != nil {
		return facts, err
	}
	noteRefusedEdit(view, &facts)
	return facts, s.noteOurPauses(ctx, view, &facts)
}

// noteRefusedEdit names what a change passes over, because its plan replaces the refused spec.
func noteRefusedEdit(view *cluster.View, facts *preflight.Facts) {
	degraded := view.Condition(operv1.OperatorStatusTypeDegraded)
	object := map[string]string{
		names.CauseInvalidOperatorConfig: "network.operator.openshift.io",
		names.CauseInvalidClusterConfig:  "network.config.openshift.io",
	}[degraded.Reason]
	named := slices.ContainsFunc(facts.Operator, func(mark machine.Mark) bool { return mark.Cause == names.CauseOperatorDegraded })
	if degraded.Status != operv1.ConditionTrue || object == "" || named {
		return
	}
	facts.Operator = append(facts.Operator, machine.Mark{
		Cause:   names.CauseOperatorDegraded,
		Message: "the network operator has refused an edit: " + degraded.Message,
		Next:    "undo or correct it: oc edit " + object + " cluster",
	})
}

// noteOurPauses names the pools that cnoctl has paused, unless a workflow is about to unpause them by itself.
func (s *Session) noteOurPauses(ctx context.Context, view *cluster.View, facts *preflight.Facts) error {
	if w := view.Records.Running(); w != nil && w.Paused == nil {
		return s.noteOrphanedPause(ctx, view, facts)
	}
	paused, err := s.Cluster.MachineClient().PausedPools(ctx)
	if len(paused) > 0 {
		facts.Machines = append(facts.Machines, mco.Block{
			Cause: names.CausePoolPaused, Message: "cnoctl has left " + names.Counted("pool", paused) + " paused", Next: "cnoctl resume",
		})
	}
	return err
}
