package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/terminal"
)

func (a *app) cleanupCommand() *cobra.Command {
	var flags changeFlags
	return flags.addConsentTo(&cobra.Command{
		Use:   "cleanup",
		Short: "Remove cnoctl's records from the cluster",
		Long: `Remove what cnoctl has recorded (conditions, ConfigMaps, events and a Lease)
from a cluster that runs OpenShift's network operator. The network stays as it
is, and the history of changes is lost.`,
		Example: "  cnoctl cleanup --dry-run\n  cnoctl cleanup",
		Args:    cobra.NoArgs,
		RunE:    a.Run(func(ctx context.Context, _ []string) error { return a.cleanup(ctx, &flags) }),
	})
}

type cleanupResult struct {
	Traces  []string `json:"traces"`
	Removed bool     `json:"removed"`
}

func (a *app) cleanup(ctx context.Context, flags *changeFlags) error {
	session, err := a.open(ctx)
	if err != nil {
		return err
	}
	traces, err := session.Traces(ctx)
	if err != nil {
		return err
	}
	result := cleanupResult{Traces: []string{}}
	if len(traces) == 0 {
		return a.Result(result, func(w io.Writer) { terminal.Line(w, "Nothing to do: cnoctl has left nothing on this cluster.") })
	}
	terminal.Line(a.Prose(), "Plan: remove")
	for _, trace := range traces {
		result.Traces = append(result.Traces, trace.What)
		terminal.Line(a.Prose(), "  %s", trace.What)
	}
	capped, err := session.LiveUnfinished(ctx)
	if err != nil {
		return err
	}
	if capped {
		terminal.Line(a.Prose(), "Warning: this removes the only sign that %s", control.LiveUnfinishedNote)
	}
	if flags.dryRun {
		return a.Result(result, printDryRun)
	}
	if err := a.confirm(ctx, flags); err != nil {
		return err
	}
	if err := session.Cleanup(ctx); err != nil {
		return err
	}
	result.Removed = true
	return a.Result(result, func(w io.Writer) { terminal.Line(w, "Removed.") })
}
