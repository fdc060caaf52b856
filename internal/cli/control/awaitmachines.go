package control

import (
	"context"
	"strings"

	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/workflow/proofs"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
	"github.com/cnoctl/cnoctl/status"
)

// awaitMachines gives an empty proposal a step that waits, if the spec is applied and some nodes have yet to boot it.
// That follows an edit by hand, or the loss of a workflow's records.
func (s *Session) awaitMachines(ctx context.Context, p *Proposal) error {
	applied := p.Plan.From
	if !p.Empty() || applied == nil || config.ThirdParty(applied) {
		return nil
	}
	machines, err := s.Cluster.Machines(ctx)
	if err != nil {
		return err
	}
	release, err := s.Cluster.Release(ctx)
	if err != nil {
		return err
	}
	goal := lackedByMachines(applied, machines, s.managesHostSupport(release))
	owed := owedProofs(p.view, applied)
	if goal.IsZero() && len(owed) == 0 {
		return nil
	}
	step := migrations.Step{Summary: "Wait until every node runs the current configuration", Spec: applied, Machines: goal, Proofs: owed}
	if goal.IPsec != "" && !machines.UserIPsec() {
		step.MachineConfigs = []string{names.IPsecMasterMachineConfig, names.IPsecWorkerMachineConfig}
	}
	p.Plan.Kind, p.Plan.Steps = migrations.Update, []migrations.Step{step}
	if goal.IsZero() {
		p.warn("the network operator already has this configuration, but the record of its workflow was lost before it was proven")
	} else {
		p.warn("the network operator already has this configuration, but some nodes have yet to reboot into it")
	}
	return nil
}

// owedProofs are those that the last workflow never passed, because its record was lost.
func owedProofs(view *cluster.View, applied *operv1.NetworkSpec) []migrations.Proof {
	records, last := view.Records, view.Records.Current
	if last == nil && showsUnfinishedWorkflow(view.Condition(status.WorkflowComplete)) {
		return proofs.OwedByUnknown(applied)
	}
	if last == nil || !records.Orphaned() && !store.ClosedAsOrphan(last) {
		return nil
	}
	return proofs.Owed(last, applied)
}

// showsUnfinishedWorkflow reads the one trace that outlives both records.
func showsUnfinishedWorkflow(complete operv1.OperatorCondition) bool {
	phase := machine.Phase(complete.Reason)
	underWay := !phase.Ended() && phase != machine.Pending
	return underWay || phase == machine.Superseded && strings.Contains(complete.Message, store.DeletedByHand)
}

// lackedByMachines returns what a spec asks of the machines and some of them lack.
func lackedByMachines(applied *operv1.NetworkSpec, machines *mco.Snapshot, hostSupport bool) (goal migrations.Machines) {
	if config.MTUMigration(applied) == nil {
		goal.NoMTUMigration = machines.AnyLacks(migrations.Machines{NoMTUMigration: true})
	}
	// Some platforms never show the families in a config, so only a pool's target proves that one is to come.
	families := migrations.Machines{DualStack: new(config.DualStack(applied))}
	if machines.AnyLacks(families) && machines.Targeted(families, mco.Wait{}).Done {
		goal.DualStack = families.DualStack
	}
	ipsec := migrations.HostSupportPresent
	if config.IPsecMode(applied) == operv1.IPsecModeDisabled {
		// Only the operator's own unit goes. The administrator's MachineConfigs stay.
		ipsec, hostSupport = migrations.HostSupportUnitGone, hostSupport && len(machines.ForeignIPsec()) == 0 && !machines.UserIPsec()
	}
	if hostSupport && machines.AnyLacks(migrations.Machines{IPsec: ipsec}) {
		goal.IPsec = ipsec
	}
	return goal
}

func (s *Session) managesHostSupport(release string) bool {
	return s.Operator.Mode == cluster.Native || installsHostSupport(release)
}

// installsHostSupport reports whether a release of the stock operator puts IPsec on the hosts. A development build counts as new.
func installsHostSupport(release string) bool {
	running, err := version.ParseMajorMinor(release)
	developmentBuild := err != nil || running.Major() != 4
	return developmentBuild || running.Minor() >= 15
}

// onlyWaits reports whether a plan changes nothing, and waits for the machines.
func onlyWaits(plan migrations.Plan) bool {
	if plan.Len() != 1 {
		return false
	}
	awaitsSomething := !plan.Steps[0].Machines.IsZero() || len(plan.Steps[0].Proofs) > 0
	return awaitsSomething && config.Equivalent(plan.From, plan.Goal())
}
