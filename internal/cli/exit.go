package cli

import (
	"cmp"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cnoctl/cnoctl/internal/control"
	"github.com/cnoctl/cnoctl/internal/ui"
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
