package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/cli/ui"
	"github.com/cnoctl/cnoctl/internal/config/networkchange"
	"github.com/cnoctl/cnoctl/internal/terminal"
	"github.com/cnoctl/cnoctl/internal/workflow/commit"
	"github.com/cnoctl/cnoctl/machine"
)

// workflowDetail is the JSON result of history for one workflow.
type workflowDetail struct {
	*control.Workflow
	Cluster *networkchange.Cluster `json:"cluster"`
	// Plan is the way back after an abort, and ApprovedPlan is then the one that it replaced.
	Plan         ui.Plan            `json:"plan"`
	ApprovedPlan *ui.Plan           `json:"approvedPlan,omitempty"`
	Timeline     []machine.LogEntry `json:"timeline"`
	Timings      []machine.Timing   `json:"timings"`
	// From is the applied spec that the workflow started from: the copy that force-reset keeps.
	// It is a spec of the network, or of the add-ons.
	From any `json:"from,omitempty"`
}

func (a *app) historyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "history [ID]",
		Short: "List the last 20 changes to the network and add-ons, or show one",
		Example: "  cnoctl history\n  cnoctl history 3\n  cnoctl history 3 -o markdown > evidence.md\n" +
			"  cnoctl history 3 -o json | jq .from    # the configuration before it",
		Args: cobra.MaximumNArgs(1),
		RunE: a.Run(func(ctx context.Context, args []string) error {
			session, err := a.open(ctx)
			if err != nil {
				return err
			}
			history, err := session.AllHistory(ctx, func(err error) {
				terminal.Line(a.Err, "Warning: the add-ons' workflows are left out: %v", err)
			})
			if err != nil {
				return err
			}
			cluster, err := session.Identify(ctx)
			if err != nil {
				return err
			}
			if len(args) > 0 {
				return a.showWorkflow(cluster, history, args[0])
			}
			return a.Result(history, func(w io.Writer) {
				if a.WantsMarkdown() {
					ui.HistoryMarkdown(w, cluster, history, time.Now())
				} else {
					ui.PrintHistory(w, history, time.Now())
				}
			})
		}),
	}
}

// showWorkflow takes a whole ID, or the number that it starts with.
func (a *app) showWorkflow(cluster *networkchange.Cluster, history []*control.Workflow, id string) error {
	i := slices.IndexFunc(history, func(w *control.Workflow) bool { return w.ID == id || strings.HasPrefix(w.ID, id+"-") })
	if i < 0 {
		return fmt.Errorf("workflow %q is not on record; list those that are with: cnoctl history", id)
	}
	detail, err := detailOf(cluster, history[i])
	if err != nil {
		return err
	}
	evidence := ui.Evidence{Cluster: cluster, Workflow: detail.Workflow, Approved: detail.Plan}
	if detail.ApprovedPlan != nil {
		evidence.Approved, evidence.WayBack = *detail.ApprovedPlan, &detail.Plan
	}
	return a.Result(detail, func(w io.Writer) {
		if a.WantsMarkdown() {
			evidence.Markdown(w, time.Now())
		} else {
			evidence.Print(w, time.Now())
		}
	})
}

func detailOf(cluster *networkchange.Cluster, wf *control.Workflow) (workflowDetail, error) {
	record := wf.Record
	detail := workflowDetail{Workflow: wf, Cluster: cluster, Timings: record.Timings, Timeline: control.Timeline(record)}
	var approved ui.Plan
	var err1, err2 error
	if wf.AddonsPlan == nil {
		first := control.ApprovedPlan(record)
		detail.Plan, err1 = ui.PlanOf(record.Plan)
		approved, err2 = ui.PlanOf(first)
		detail.Plan.Skip(control.SkippedProofs(record))
		approved.Skip(control.SkippedProofs(record))
		detail.From = unlessNil(cmp.Or(first.From, record.Plan.From))
	} else {
		first := cmp.Or(wf.AbortedAddonsPlan, wf.AddonsPlan)
		detail.Plan, err1 = ui.AddonsPlanOf(*wf.AddonsPlan)
		approved, err2 = ui.AddonsPlanOf(*first)
		detail.From = unlessNil(first.From)
	}
	if record.Aborting() {
		detail.ApprovedPlan = &approved
	}
	return detail, errors.Join(err1, err2, wf.AddCommit(commit.Direct{}))
}

// unlessNil keeps a nil pointer from becoming an interface that is not nil.
func unlessNil[T any](value *T) any {
	if value == nil {
		return nil
	}
	return value
}
