package operator

import (
	"context"
	"fmt"
	"strings"

	operv1 "github.com/openshift/api/operator/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/driver/native"
	"github.com/cnoctl/cnoctl/internal/kube/apply"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/workflow"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
	"github.com/cnoctl/cnoctl/phases"
)

// pass is one reconcile: observe, decide, act.
type pass struct {
	*Reconciler
	view   *cluster.View
	runner *workflow.Network

	// What the pass found, for the status.
	fault   *machine.Mark
	queued  bool
	probing bool
	report  *apply.Report
}

func (p *pass) run(ctx context.Context) error {
	if p.view.Unmanaged() {
		if p.view.Records.Running() == nil {
			return nil
		}
		unmanaged := phases.Result{Message: "the operator to be managed again", Blocked: cluster.UnmanagedMark()}
		return p.runner.RecordWait(ctx, unmanaged)
	}
	if err := p.merge(ctx); err != nil {
		return err
	}
	if p.view.Operator == nil {
		return nil
	}
	if err := p.runner.CloseOrphan(ctx); err != nil {
		return err
	}
	driver := native.NewDriver(p.renderer, p.view)
	if err := driver.Inherit(ctx); err != nil {
		return err
	}
	if err := p.upgrade(ctx); err != nil {
		return err
	}
	ended, err := p.intakeAndAdvance(ctx, driver)
	if err != nil {
		return err
	}
	// An edit may have been queued behind the workflow that has just ended.
	if ended {
		if _, err := p.intakeAndAdvance(ctx, driver); err != nil {
			return err
		}
	}
	if unreadable := p.view.Records.Unreadable; unreadable != nil {
		p.degrade(&machine.Mark{Cause: names.CauseUnreadableRecord, Message: unreadable.Error(), Next: "cnoctl force-reset"})
	}
	p.report, err = driver.Repair(ctx)
	return err
}

// intakeAndAdvance answers the user's spec, advances the running workflow, and reports whether that ended it.
func (p *pass) intakeAndAdvance(ctx context.Context, driver *native.Driver) (ended bool, err error) {
	if err := p.intake(ctx, driver); err != nil {
		return false, err
	}
	if err := p.approve(ctx); err != nil {
		return false, err
	}
	wasRunning := p.view.Records.Running() != nil
	if err := p.runner.Advance(ctx, driver); err != nil {
		return false, err
	}
	return wasRunning && p.view.Records.Running() == nil, nil
}

// merge copies the cluster config's fields into the operator config, which it creates if need be.
func (p *pass) merge(ctx context.Context) error {
	desired, faults := p.view.Desired()
	if len(faults) > 0 {
		refusal := migrations.Refusal{Verdict: string(config.Invalid), Faults: faults}
		p.degrade(&machine.Mark{
			Cause: names.CauseInvalidClusterConfig, Message: refusal.Error(), Next: "oc edit network.config.openshift.io cluster",
		})
	}
	switch {
	case desired == nil:
		p.degrade(&machine.Mark{Cause: names.CauseNoOperatorConfig, Message: "neither Network object named cluster exists"})
		return nil
	case p.view.Operator != nil:
		return p.cluster.EditOperatorConfig(ctx, p.view, desired)
	}
	created := &operv1.Network{ObjectMeta: metav1.ObjectMeta{Name: names.Singleton}, Spec: *desired}
	if err := p.cluster.Live.Create(ctx, created, client.FieldOwner(names.FieldManager)); err != nil {
		return fmt.Errorf("creating the operator config: %w", err)
	}
	p.view.Operator = created
	return nil
}

// upgrade begins a workflow if the operands are of another release than this operator.
func (p *pass) upgrade(ctx context.Context) error {
	records, running, wanted := p.view.Records, p.view.Operator.Status.Version, p.renderer.Release.Version
	otherRelease := running != "" && running != wanted
	if !otherRelease || records.Applied == nil {
		return nil
	}
	busy := records.Running() != nil || config.MTUMigration(records.Applied) != nil
	if busy {
		return nil
	}
	// The version is reported a moment after the workflow ends.
	if last := records.Current; last != nil && last.Plan.Release == wanted && last.Phase != machine.Superseded {
		return nil
	}
	plan := migrations.ForRelease(records.Applied, running, wanted)
	w, err := records.Next(plan, "the operator of release "+wanted, p.cluster.Now())
	if err != nil {
		return err
	}
	w.Approve("")
	return p.runner.Replace(ctx, w)
}

// approve takes an annotation as consent. It names one workflow, so it never carries over to a later plan.
func (p *pass) approve(ctx context.Context) error {
	w := p.view.Records.Running()
	awaitsApproval := w != nil && !w.Approved
	approvedID := strings.TrimSpace(p.view.Operator.Annotations[names.ApproveAnnotation])
	if !awaitsApproval || approvedID != w.ID {
		return nil
	}
	w.Approve("annotation " + names.ApproveAnnotation)
	w.Note(machine.LogEntry{At: p.cluster.Now(), Action: machine.LogApproved, By: w.ApprovedBy})
	return p.view.Records.Save(ctx)
}

// degrade notes a fault. The first one found is the one reported.
func (p *pass) degrade(fault *machine.Mark) {
	if p.fault == nil {
		p.fault = fault
	}
}
