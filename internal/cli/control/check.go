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
	"github.com/cnoctl/cnoctl/internal/release/support"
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
	return facts, err
}
