package stock

import (
	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/utils/ptr"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/specdiff"
	"github.com/cnoctl/cnoctl/migrations"
	"github.com/cnoctl/cnoctl/phases"
)

// specFor returns the user's spec as it must read for stock to accept a step.
//
// Only the fields that the plan touches are changed, but all of them: if the
// user has already written a later step's value, stock would act on it too soon.
func specFor(t phases.Task, written *operv1.NetworkSpec) (*operv1.NetworkSpec, error) {
	plan, step := t.Workflow.Plan, t.Step().Spec
	others := []*operv1.NetworkSpec{plan.Goal()}
	if plan.Undoes != nil {
		others = append(others, plan.Undoes)
	}
	if plan.From != nil {
		others = append(others, plan.From, t.Before())
	}
	wanted, err := specdiff.Carry(written, step, others...)
	if err != nil {
		return nil, err
	}
	if t.Workflow.Step == 1 && !t.Accepted() {
		wanted, err = withEdit(t, wanted, others)
		if err != nil {
			return nil, err
		}
	}
	endsMigration := config.MTUMigration(t.Before()) != nil
	withoutRecord := plan.Unchecked || t.Step().Takes(migrations.DropRecord)
	switch {
	case config.MTUMigration(step) != nil:
		// Stock ignores mtu during a migration, and the documented patch leaves it alone.
		if mtu := config.PodMTU(written); mtu != 0 {
			config.SetPodMTU(wanted, mtu)
		}
		wanted.Migration.MTU = reachable(config.MTUMigration(step), t.Applied)
	case endsMigration, withoutRecord && config.PodMTU(step) != 0:
		// The closing patch must name the MTU; and without its record stock would derive an unset one afresh.
		config.SetPodMTU(wanted, config.PodMTU(step))
	}
	return withoutSpeltOutDefaults(written, wanted)
}

// withoutSpeltOutDefaults leaves out what the user's spec lacks and a plan only spells out. An older
// release may read such a block otherwise: before 4.15, ipsecConfig turns IPsec on whatever its mode.
func withoutSpeltOutDefaults(written, wanted *operv1.NetworkSpec) (*operv1.NetworkSpec, error) {
	patch, err := specdiff.MinimalPatch(written, wanted, config.Equivalent)
	if err != nil {
		return nil, err
	}
	return specdiff.Apply(written, patch)
}

// withEdit adds what the plan's edit undoes: a value that stock has refused is in no
// step, yet while it stands stock accepts nothing. An edit that only spells out defaults is left out.
func withEdit(t phases.Task, wanted *operv1.NetworkSpec, others []*operv1.NetworkSpec) (*operv1.NetworkSpec, error) {
	step := t.Step().Spec
	edited, err := specdiff.Apply(wanted, t.Workflow.Plan.Edit)
	if err != nil {
		return nil, err
	}
	edited, err = specdiff.Carry(edited, step, others...)
	if err != nil {
		return nil, err
	}
	if config.Equivalent(config.Defaulted(edited, step, config.Cluster{}), config.Defaulted(wanted, step, config.Cluster{})) {
		return wanted, nil
	}
	return edited, nil
}

// reachable returns the migration itself or, where someone has ended it too early,
// its mirror image. Stock only takes a migration that starts from its applied MTU;
// the mirror leads that back, and gives nodes the same pair of MTUs meanwhile.
func reachable(migration *operv1.MTUMigration, applied *operv1.NetworkSpec) *operv1.MTUMigration {
	from, to := *migration.Network.From, config.PodMTU(applied)
	if config.MTUMigration(applied) != nil || from == to || to == 0 {
		return migration.DeepCopy()
	}
	return &operv1.MTUMigration{
		Network: &operv1.MTUMigrationValues{From: &to, To: &from},
		Machine: &operv1.MTUMigrationValues{To: ptr.To(max(*migration.Machine.To, from+config.Overhead(applied)))},
	}
}
