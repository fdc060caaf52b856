package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/cnoctl/cnoctl/internal/addons/api"
	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/cli/ui"
	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/configfile"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/render"
)

// verdictResult is the JSON result of validate.
type verdictResult struct {
	config.Result
	// Addons is the defaulted spec of the file's NetworkAddonsConfig. A range that the operator would choose is left out.
	Addons *api.Spec `json:"addons,omitempty"`
}

func (in offlineInput) withAddons(result config.Result) verdictResult {
	if result.Verdict != config.OK && result.Verdict != config.Unsafe {
		return verdictResult{Result: result}
	}
	return verdictResult{Result: result, Addons: in.defaultedAddons()}
}

// defaultedAddons is nil if the file has none. The file must have been judged valid.
func (in offlineInput) defaultedAddons() *api.Spec {
	spec, err := in.file.AddonsSpec()
	if err != nil {
		return nil
	}
	return api.Defaulted(spec, in.applied.Addons, in.applied.MACRange)
}

func (a *app) renderAddons(in offlineInput) ([]*unstructured.Unstructured, error) {
	spec := in.defaultedAddons()
	if spec == nil {
		return nil, nil
	}
	if pool := spec.KubeMacPool; pool != nil && pool.RangeStart == "" {
		*pool = api.RangeWith("00", "00")
		ui.Line(a.Err, "Warning: the file sets no MAC range, so %s stands in for the random one that the operator would choose", pool)
	}
	openShift := in.cluster.Platform != "" || in.file.HasNetwork() || in.applied.Network != nil
	return render.Addons(spec, render.AddonFacts{Images: render.AddonImagesFrom(a.Getenv), OpenShift: openShift, SecurityContextConstraints: openShift})
}

// applyAddons shows the plan for a NetworkAddonsConfig, asks, writes it, and follows the operator's workflow.
func (a *app) applyAddons(ctx context.Context, file *configfile.File, flags *changeFlags) error {
	if file.HasNetwork() {
		return &control.Refused{Reason: "the file holds both a network configuration and a NetworkAddonsConfig; each has a workflow of its own, so give each its own file"}
	}
	session, err := a.open(ctx)
	if err != nil {
		return err
	}
	change, err := session.ProposeAddons(ctx, file)
	if err != nil {
		return err
	}
	plan, err := ui.AddonsPlanOf(change.Plan)
	if err != nil {
		return err
	}
	a.printAddonsPlan(change, plan)
	if !change.OperatorRunning && change.Obstacle == nil {
		ui.Line(a.Err, "Warning: the add-ons' operator is not running, and nothing moves until it is back")
	}
	say := func(text string) error {
		return a.result(changeResult{Plan: plan}, func(w io.Writer) { ui.Line(w, "%s", text) })
	}
	switch {
	case change.Obstacle != nil:
		return change.Obstacle
	case change.Written && change.Plan.Len() == 0:
		return say("Nothing to do: the cluster already runs these add-ons.")
	case flags.dryRun:
		return a.result(changeResult{Plan: plan, Workflow: change.Running}, printDryRun)
	case !change.Written:
		if err = change.Authorize(ctx); err == nil {
			err = a.confirm(ctx, flags)
		}
		if err != nil {
			return err
		}
	}
	awaited, err := change.Submit(ctx)
	if err != nil {
		return err
	}
	if change.Plan.Len() == 0 {
		return say("Written. This change needs no workflow.")
	}
	return a.followAddons(ctx, session, awaited, flags, func(now *control.Addons) any { return changeResult{Plan: plan, Workflow: now.Workflow} })
}

func (a *app) printAddonsPlan(change *control.AddonsChange, plan ui.Plan) {
	if change.Plan.Len() > 0 {
		plan.Print(a.prose(), 0, time.Now())
		if change.Running != nil {
			ui.Line(a.prose(), "Workflow %s is already making this change.", change.Running.ID)
		}
		return
	}
	if !change.Written {
		ui.Line(a.prose(), "Plan: write the %s, which changes nothing that is deployed", api.Kind)
	}
	for _, warning := range plan.Warnings {
		ui.Line(a.prose(), "Warning: %s", warning)
	}
}

func (a *app) watchAddons(ctx context.Context, session *control.Session, st *control.Status, flags *changeFlags) error {
	return a.followAddons(ctx, session, control.AddonsWorkflowRef{ID: st.Addons.Workflow.ID}, flags, func(now *control.Addons) any {
		if st.Addons = now; now.Plain {
			st.Workflow = now.Workflow
		}
		return st
	})
}

// followAddons is follow for a workflow that only the operator ever advances.
func (a *app) followAddons(ctx context.Context, session *control.Session, awaited control.AddonsWorkflowRef, flags *changeFlags, present func(*control.Addons) any) error {
	waiting, stop := flags.bounded(ctx)
	defer stop()
	progress := a.newProgress(awaited.ID, "follow it with: cnoctl status --watch")
	last, err := session.FollowAddons(waiting, awaited, flags.wait, progress)
	progress.Close()
	stopped := err != nil && waiting.Err() != nil
	if err != nil && !stopped {
		return progress.stoppedBy(err)
	}
	last = cmp.Or(last, &control.Addons{})
	if err := a.result(present(last), func(w io.Writer) { ui.Line(w, "%s", ui.AddonsOutcome(last, time.Now())) }); err != nil {
		return err
	}
	const goesOn = "The operator carries on; follow it with: cnoctl status --watch"
	switch wf := last.Workflow; {
	case stopped && ctx.Err() != nil:
		return &underWayError{errors.New("interrupted. " + goesOn)}
	case stopped:
		return &underWayError{errors.New("timed out. " + goesOn)}
	case wf == nil || !wf.Phase.Ended():
		ui.Line(a.Err, goesOn)
	case wf.Phase == machine.Rejected:
		return &control.Refused{Reason: "workflow " + wf.ID + " was rejected, and nothing was applied"}
	case wf.Phase != machine.Succeeded:
		return fmt.Errorf("workflow %s ended as %s", wf.ID, wf.Phase)
	case last.Degraded != "":
		ui.Line(a.Err, "Warning: the add-ons are degraded: %s", last.Degraded)
	}
	return nil
}
