package operator

import (
	"context"
	"slices"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/kube/apply"
	"github.com/cnoctl/cnoctl/internal/kube/workload"
	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/status"
)

// publish writes the conditions, once, at the end of a pass.
func (p *pass) publish(ctx context.Context) error {
	snapshot := p.snapshot()
	return p.write(ctx, slices.Concat(status.OperatorConditions(snapshot), status.WorkflowConditions(snapshot)), true)
}

// publishFailure reports a pass that keeps failing although the API server answers.
func (p *pass) publishFailure(ctx context.Context, cause error) error {
	if store.Raced(cause) || kube.Unreachable(cause) {
		return nil
	}
	tooLong := p.noteFailure()
	if !tooLong {
		return nil
	}
	return p.publishFault(ctx, &machine.Mark{Cause: names.CauseReconcileFailed, Message: cause.Error()})
}

// publishFault writes Degraded alone, for a pass that does not know where the workflow stands.
func (p *pass) publishFault(ctx context.Context, fault *machine.Mark) error {
	conditions := status.OperatorConditions(status.Snapshot{Fault: fault})
	p.report = nil
	notDegraded := func(c operv1.OperatorCondition) bool { return c.Type != operv1.OperatorStatusTypeDegraded }
	return p.write(ctx, slices.DeleteFunc(conditions, notDegraded), false)
}

// noteFailure starts the grace period if need be, and reports whether it is over.
func (p *pass) noteFailure() (tooLong bool) { return p.grace.Failing(p.cluster.Now()) == 0 }

func (p *pass) write(ctx context.Context, conditions []operv1.OperatorCondition, answersSpec bool) error {
	version := ""
	if p.rolledOut() && !p.report.Behind {
		version = p.renderer.Release.Version
	}
	if p.view.Operator != nil {
		err := p.cluster.EditOperatorStatus(ctx, p.view, func(s *operv1.NetworkStatus) {
			s.Conditions = kube.WithConditions(s.Conditions, conditions, p.cluster.Now())
			// kubectl wait ignores conditions older than the spec, such as the success before an edit.
			if answersSpec {
				s.ObservedGeneration = p.view.Operator.Generation
			}
			if version != "" {
				s.Version = version
			}
		})
		if err != nil {
			return err
		}
	}
	return p.mirror(ctx, conditions, version)
}

func (p *pass) rolledOut() bool {
	return p.report != nil && p.view.Records.Applied != nil && p.report.Healthy()
}

func (p *pass) snapshot() status.Snapshot {
	s := status.Snapshot{
		Workflow:  p.view.Records.Current,
		Migrating: config.Migrating(p.view.Records.Applied),
		Queued:    p.queued,
		Available: p.rolledOut() || p.view.Condition(operv1.OperatorStatusTypeAvailable).Status == operv1.ConditionTrue,
	}
	if s.Workflow != nil && machinesDegraded(s.Workflow.Blocked) {
		p.degrade(&machine.Mark{Cause: names.CauseMachineConfig, Message: s.Workflow.Blocked.Message, Next: s.Workflow.Blocked.Next})
	}
	if p.report != nil && s.Workflow != nil && s.Workflow.Phase.Ended() {
		s.Updating, _ = workload.Describe(p.report.Lagging(workload.State.Current))
	}
	if p.report == nil || p.report.Failure == nil {
		p.grace.Reset()
	}
	if p.report != nil {
		p.addOperandFaults(&s)
	}
	if p.probing {
		s.Updating = "Job mtu-prober to report the host MTU"
	}
	p.degrade(p.faults.First())
	if p.report != nil {
		p.degrade(p.report.MisfitMark())
	}
	s.Fault = p.fault
	return s
}

// addOperandFaults reports the operands that could not be applied, and a stuck rollout.
func (p *pass) addOperandFaults(s *status.Snapshot) {
	if p.report.Failure != nil {
		failure := apply.FailureMark(p.report.Failure)
		s.Updating = "a retry: " + failure.Message
		tooLong := p.noteFailure()
		if tooLong {
			p.degrade(failure)
		}
	}
	if p.report.Broken != nil {
		p.degrade(apply.FailureMark(p.report.Broken))
	}
	if stuck := p.report.Stuck; stuck != nil {
		// While a network first comes up, its pods restart until those they depend on are there.
		expectedAtInstall := !s.Available && stuck.Cause != workload.RolloutHung
		if !expectedAtInstall {
			p.degrade(stuck)
		}
	}
}

func machinesDegraded(blocked *machine.Mark) bool {
	causes := []string{mco.NodeDegraded, mco.RenderDegraded, mco.PoolDegraded, mco.TemplateFailing}
	return blocked != nil && slices.Contains(causes, blocked.Cause)
}
