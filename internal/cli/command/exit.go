package command

import (
	"cmp"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cnoctl/cnoctl/internal/config/configfile"
	"github.com/cnoctl/cnoctl/internal/terminal"
	"github.com/cnoctl/cnoctl/migrations"
)

// The exit codes.
const (
	ExitDone     = 0
	ExitFailure  = 1
	ExitUsage    = 2
	ExitRefused  = 3
	ExitUnderWay = 4
	// ExitNeedsPerson is given only where a flag asks for it.
	ExitNeedsPerson = 5
)

// UsageError reports a command line that is wrong.
type UsageError struct{ Err error }

func (e *UsageError) Error() string { return e.Err.Error() }

// ReportedError ends a command whose result has already said what is wrong.
type ReportedError struct{ Code int }

func (*ReportedError) Error() string { return "see the result" }

// UnderWayError reports that cnoctl stopped waiting, and the workflow did not.
type UnderWayError struct{ Err error }

func (e *UnderWayError) Error() string { return e.Err.Error() }

// BlockedError reports that cnoctl stopped following a blocked workflow, as it was asked to.
type BlockedError struct{ Err error }

func (e *BlockedError) Error() string { return e.Err.Error() }

// refusedError is an error for a change that must not start, such as control.Refused.
type refusedError interface {
	error
	RefusalDetails() []string
}

// Failure is the JSON result of a command that has no other.
type Failure struct {
	Error    string             `json:"error"`
	ExitCode int                `json:"exitCode"`
	Verdict  string             `json:"verdict,omitempty"`
	Errors   []migrations.Fault `json:"errors,omitempty"`
	Details  []string           `json:"details,omitempty"`
}

// Classify gives the exit code and the JSON result for an error.
func Classify(err error) Failure {
	f := Failure{Error: err.Error(), ExitCode: ExitFailure}
	refusal, refusesSpec := errors.AsType[*migrations.Refusal](err)
	refused, refusesChange := errors.AsType[refusedError](err)
	_, misused := errors.AsType[*UsageError](err)
	_, underWay := errors.AsType[*UnderWayError](err)
	_, blocked := errors.AsType[*BlockedError](err)
	switch {
	case refusesSpec:
		f.ExitCode, f.Verdict, f.Errors = ExitRefused, refusal.Verdict, refusal.Faults
		f.Error = strings.Replace(f.Error, refusal.Error(), refusal.Verdict+" configuration:", 1)
	case refusesChange:
		f.ExitCode, f.Details = ExitRefused, refused.RefusalDetails()
	case errors.Is(err, configfile.ErrFolderTooLarge):
		f.ExitCode = ExitRefused
	case misused:
		f.ExitCode = ExitUsage
	case underWay:
		f.ExitCode = ExitUnderWay
	case blocked:
		f.ExitCode = ExitNeedsPerson
	}
	return f
}

// exit reports an error and returns the exit code for it.
func (c *Console) exit(cmd *cobra.Command, err error) int {
	if err == nil {
		return ExitDone
	}
	if reported, ok := errors.AsType[*ReportedError](err); ok {
		return reported.Code
	}
	f := Classify(err)
	labels := map[int]string{ExitRefused: "Refused: ", ExitUnderWay: "Still under way: ", ExitNeedsPerson: "Blocked: "}
	label := cmp.Or(labels[f.ExitCode], "Error: ")
	for _, line := range terminal.Few(strings.Split(f.Error, "\n")) {
		terminal.Line(c.Err, "%s%s", label, line)
		label = "  "
	}
	terminal.Lines(c.Err, "  ", f.Errors)
	terminal.Lines(c.Err, "  ", f.Details)
	if f.ExitCode == ExitUsage {
		terminal.Line(c.Err, "See '%s --help'.", cmd.CommandPath())
	} else if !c.printed {
		f.Error = strings.TrimSuffix(f.Error, ":")
		_ = c.Result(f, func(io.Writer) {}) // the exit code already tells of a failure
	}
	return f.ExitCode
}
