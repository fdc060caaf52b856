package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/cli/ui"
	"github.com/cnoctl/cnoctl/internal/terminal"
	"github.com/cnoctl/cnoctl/machine"
)

// workflowDetail is the JSON result of history for one workflow.
type workflowDetail struct {
	*control.Workflow
	Plan    ui.Plan          `json:"plan"`
	Timings []machine.Timing `json:"timings"`
	// From is the applied spec that the workflow started from: the copy that force-reset keeps.
	// It is a spec of the network, or of the add-ons.
	From any `json:"from,omitempty"`
}

func (a *app) historyCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "history [ID]",
		Short:   "List the last 20 workflows of the network and of its add-ons, or show one",
		Example: "  cnoctl history\n  cnoctl history 3\n  cnoctl history 3 -o json | jq .from    # the configuration before it",
		Args:    cobra.MaximumNArgs(1),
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
			if len(args) == 0 {
				return a.Result(history, func(w io.Writer) { ui.PrintHistory(w, history, time.Now()) })
			}
			return a.showWorkflow(history, args[0])
		}),
	}
}

// showWorkflow takes a whole ID, or the number that it starts with.
func (a *app) showWorkflow(history []*control.Workflow, id string) error {
	i := slices.IndexFunc(history, func(w *control.Workflow) bool { return w.ID == id || strings.HasPrefix(w.ID, id+"-") })
	if i < 0 {
		return fmt.Errorf("workflow %q is not on record; list those that are with: cnoctl history", id)
	}
	wf := history[i]
	detail := workflowDetail{Workflow: wf, Timings: wf.Record.Timings}
	var err error
	if wf.AddonsPlan == nil {
		detail.Plan, err = ui.PlanOf(wf.Record.Plan)
		detail.Plan.Skip(control.SkippedProofs(wf.Record))
		detail.From = unlessNil(wf.Record.Plan.From)
	} else {
		detail.Plan, err = ui.AddonsPlanOf(*wf.AddonsPlan)
		detail.From = unlessNil(wf.AddonsPlan.From)
	}
	if err != nil {
		return err
	}
	return a.Result(detail, func(w io.Writer) { ui.PrintWorkflow(w, wf, detail.Plan, time.Now()) })
}

// unlessNil keeps a nil pointer from becoming an interface that is not nil.
func unlessNil[T any](value *T) any {
	if value == nil {
		return nil
	}
	return value
}
