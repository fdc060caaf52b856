package operator

import (
	"context"
	"slices"
	"time"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/kube/apply"
	"github.com/cnoctl/cnoctl/internal/kube/workload"
	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/status"
)

// grace is how long a fault that often passes may last before it counts as Degraded.
const grace = 2 * time.Minute

// publish writes the conditions, once, at the end of a pass.
func (p *pass) publish(ctx context.Context) error {
	snapshot := p.snapshot()
	return p.write(ctx, slices.Concat(status.OperatorConditions(snapshot), status.WorkflowConditions(snapshot)), true)
}

// publishFailure reports a pass that keeps failing although the API server answers.
func (p *pass) publishFailure(ctx context.Context, cause error) error {
	if store.Raced(cause) || kube.Unreachable(cause) || !p.failingTooLong() {
		return nil
	}
	return p.publishFault(ctx, &machine.Mark{Cause: "ReconcileFailed", Message: cause.Error()})
}

// publishFault writes Degraded alone, for a pass that does not know where the workflow stands.
func (p *pass) publishFault(ctx context.Context, fault *machine.Mark) error {
	conditions := status.OperatorConditions(status.Snapshot{Fault: fault})
	p.report = nil
	return p.write(ctx, slices.DeleteFunc(conditions, func(c operv1.OperatorCondition) bool { return c.Type != operv1.OperatorStatusTypeDegraded }), false)
}

func (p *pass) failingTooLong() bool {
	if p.failingSince.IsZero() {
		p.failingSince = p.cluster.Now()
	}
	return p.cluster.Now().Sub(p.failingSince) >= grace
}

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
		p.degrade(&machine.Mark{Cause: "MachineConfig", Message: s.Workflow.Blocked.Message, Next: s.Workflow.Blocked.Next})
	}
	if p.report != nil && s.Workflow != nil && s.Workflow.Phase.Ended() {
		s.Updating, _ = workload.Describe(p.report.Lagging(workload.State.Current))
	}
	if p.report == nil || p.report.Failure == nil {
		p.failingSince = time.Time{}
	} else if s.Updating = "a retry: " + apply.FailureMark(p.report.Failure).Message; p.failingTooLong() {
		p.degrade(apply.FailureMark(p.report.Failure))
	}
	if p.report != nil && p.report.Broken != nil {
		p.degrade(apply.FailureMark(p.report.Broken))
	}
	// While a network first comes up, its pods restart until those they depend on are there.
	if p.report != nil && p.report.Stuck != nil && (s.Available || p.report.Stuck.Cause == workload.RolloutHung) {
		p.degrade(p.report.Stuck)
	}
	if p.probing {
		s.Updating = "Job mtu-prober to report the host MTU"
	}
	p.degrade(p.faults.First())
	s.Fault = p.fault
	return s
}

func machinesDegraded(blocked *machine.Mark) bool {
	return blocked != nil && slices.Contains([]string{mco.NodeDegraded, mco.RenderDegraded, mco.PoolDegraded, mco.TemplateFailing}, blocked.Cause)
}
