package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/cli/ui"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/migrations"
)

const (
	exitDone     = 0
	exitFailure  = 1
	exitUsage    = 2
	exitRefused  = 3
	exitUnderWay = 4
)

type usageError struct{ error }

// reportedError ends a command whose result has already said what is wrong.
type reportedError struct{ code int }

func (*reportedError) Error() string { return "see the result" }

// underWayError reports that cnoctl stopped waiting, and the workflow did not.
type underWayError struct{ error }

// failure is the JSON result of a command that has no other.
type failure struct {
	Error    string             `json:"error"`
	ExitCode int                `json:"exitCode"`
	Verdict  string             `json:"verdict,omitempty"`
	Errors   []migrations.Fault `json:"errors,omitempty"`
	Details  []string           `json:"details,omitempty"`
}

func classify(err error) failure {
	f := failure{Error: err.Error(), ExitCode: exitFailure}
	if refusal, ok := errors.AsType[*migrations.Refusal](err); ok {
		f.ExitCode, f.Verdict, f.Errors = exitRefused, refusal.Verdict, refusal.Faults
		f.Error = strings.Replace(f.Error, refusal.Error(), refusal.Verdict+" configuration:", 1)
	} else if refused, ok := errors.AsType[*control.Refused](err); ok {
		f.ExitCode, f.Details = exitRefused, refused.Details
	} else if _, ok := errors.AsType[*usageError](err); ok {
		f.ExitCode = exitUsage
	} else if _, ok := errors.AsType[*underWayError](err); ok {
		f.ExitCode = exitUnderWay
	}
	return f
}

// withNextStep says what to do about an interrupt or a lost connection, which can end any request of any command.
func (a *app) withNextStep(ctx context.Context, err error) error {
	if err == nil || classify(err).ExitCode != exitFailure {
		return err
	}
	interrupted := ctx.Err() != nil && (errors.Is(err, context.Canceled) || errors.Is(err, context.Cause(ctx)))
	switch {
	case interrupted && a.connected:
		return errors.New("interrupted; see where things stand with: cnoctl status")
	case interrupted:
		return errors.New("interrupted")
	case apierrors.IsUnauthorized(err):
		return fmt.Errorf("%w\nThe token has ended, or the cluster's OAuth server is away. "+
			"Log in again, or use a kubeconfig with a client certificate, and run the command again", err)
	case a.connected && kube.Unreachable(err):
		return fmt.Errorf("%w\nOnce the cluster answers, see where things stand with: cnoctl status", err)
	}
	return err
}

// exit reports an error and returns the exit code for it.
func (a *app) exit(cmd *cobra.Command, err error) int {
	if err == nil {
		return exitDone
	}
	if reported, ok := errors.AsType[*reportedError](err); ok {
		return reported.code
	}
	f := classify(err)
	label := cmp.Or(map[int]string{exitRefused: "Refused: ", exitUnderWay: "Still under way: "}[f.ExitCode], "Error: ")
	for line := range strings.SplitSeq(f.Error, "\n") {
		ui.Line(a.Err, "%s%s", label, line)
		label = "  "
	}
	for _, fault := range f.Errors {
		ui.Line(a.Err, "  %s", fault)
	}
	for _, detail := range f.Details {
		ui.Line(a.Err, "  %s", detail)
	}
	if f.ExitCode == exitUsage {
		ui.Line(a.Err, "See '%s --help'.", cmd.CommandPath())
	} else if !a.printed {
		f.Error = strings.TrimSuffix(f.Error, ":")
		_ = a.result(f, func(io.Writer) {}) // the exit code already tells of a failure
	}
	return f.ExitCode
}
