package changes

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/config/networkchange"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
	"github.com/cnoctl/cnoctl/status"
)

// The reasons of an object's conditions, beside the causes in package names and the phases in which a workflow ends.
const (
	reasonProofsWaived = "ProofsWaived"
	reasonWritten      = "Written"
	reasonNothingToDo  = "NothingToDo"

	reasonWaitingForTurn = "WaitingForTurn"
	reasonMeasuring      = "Measuring"
	reasonRunning        = "Running"
	reasonAborting       = "Aborting"
	reasonRetrying       = "Retrying"

	reasonInvalid       = "InvalidSpec"
	reasonRefused       = "Refused"
	reasonHostsRefused  = "HostsRefused"
	reasonBehindStalled = "BehindStalledChange"
	reasonSpecChanged   = "SpecChanged"
	reasonAbortRefused  = "AbortRefused"
	reasonUnproven      = "Unproven"
	reasonRecordLost    = "RecordLost"
)

const (
	longestMessage = 4000
	// longestEnding keeps a full ledger within its ConfigMap.
	longestEnding = 1000

	afterFailure = "delete this object, which lets those behind it start; to try again, give it another name"
)

// report is which of an object's three conditions is true, and why.
type report struct{ condition, reason, message string }

func reconciling(reason, format string, args ...any) report {
	return report{networkchange.Reconciling, reason, fmt.Sprintf(format, args...)}
}

func stalled(reason, message, next string) report {
	return report{networkchange.Stalled, reason, message + "; next: " + next}
}

// onto returns a status with the report in it. All three conditions give the reason, so a tool may read any.
func (r report) onto(s networkchange.Status, generation int64, now time.Time) networkchange.Status {
	s.ObservedGeneration, s.Conditions = generation, slices.Clone(s.Conditions)
	for _, kind := range []string{networkchange.Ready, networkchange.Reconciling, networkchange.Stalled} {
		condition := metav1.Condition{
			Type: kind, Status: metav1.ConditionFalse, Reason: r.reason,
			ObservedGeneration: generation, LastTransitionTime: metav1.NewTime(now).Rfc3339Copy(),
		}
		if kind == r.condition {
			condition.Status = metav1.ConditionTrue
		}
		if kind == r.condition || kind == networkchange.Ready {
			condition.Message = cut(r.message, longestMessage)
		}
		meta.SetStatusCondition(&s.Conditions, condition)
	}
	return s
}

func cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len("...")], "") + "..."
}

func ending(succeeded bool, reason, message string, at time.Time) *networkchange.Ending {
	return &networkchange.Ending{Succeeded: succeeded, Reason: reason, Message: cut(message, longestEnding), At: metav1.NewTime(at).Rfc3339Copy()}
}

// endingOf judges a workflow that has ended. A proof that a person has waived is on record in their name; one that nobody could make is not.
func endingOf(w *store.Workflow) *networkchange.Ending {
	shown := control.WorkflowOf(w)
	message := "workflow " + w.ID + ": " + shown.Message
	switch {
	case w.Phase != machine.Succeeded:
		return ending(false, string(w.Phase), message, w.EndedAt)
	case len(shown.Unproven) == 0:
		return ending(true, string(w.Phase), message, w.EndedAt)
	}
	message += ", but without these proofs: " + strings.Join(shown.Unproven, "; ")
	if allWaived := len(control.SkippedProofs(w)) >= len(shown.Unproven); allWaived {
		return ending(true, reasonProofsWaived, message, w.EndedAt)
	}
	return ending(false, reasonUnproven, message, w.EndedAt)
}

func lostEnding(now time.Time) *networkchange.Ending {
	return ending(false, reasonRecordLost, "the change had begun, and the history no longer says what became of it", now)
}

func reportOfEnding(e *networkchange.Ending, abort bool) report {
	switch {
	case e.Succeeded && abort:
		return report{networkchange.Ready, e.Reason, e.Message + "; spec.abort undoes nothing now, so make a new change to go back"}
	case e.Succeeded:
		return report{networkchange.Ready, e.Reason, e.Message}
	case e.Reason == reasonUnproven:
		return stalled(e.Reason, e.Message, "measure the nodes with cnoctl check mtu or cnoctl check ipsec, then delete this object")
	}
	return stalled(e.Reason, e.Message, afterFailure)
}

// reportOfRunning tells of an object's own workflow. User is the object's name on record, and paused its spec.paused.
func reportOfRunning(w *store.Workflow, user string, paused bool) report {
	message := "workflow " + w.ID + ": " + status.Describe(w)
	if paused && w.Paused == nil {
		message += "; the pause that spec.paused asked for has been lifted"
	}
	switch hold := w.Hold(); {
	case control.PausedBy(w, user):
		message += ", or set spec.paused to false"
	case w.Paused == nil && control.AwaitsResume(w):
		message += ", or set spec.schedule.proceed to " + control.HoldName(w)
	case hold == nil && w.Aborting():
		return reconciling(reasonAborting, "%s", message)
	case hold == nil:
		return reconciling(reasonRunning, "%s", message)
	}
	return report{networkchange.Stalled, w.Hold().Cause, message}
}

// reportBehindWorkflow tells of waiting for a workflow that is not the object's.
func reportBehindWorkflow(w *store.Workflow) report {
	if !w.Approved {
		return stalled(names.CauseAwaitingApproval, "workflow "+w.ID+" is an edit of the Network objects that awaits approval, and one runs at a time",
			"take that edit back, or approve it with: cnoctl approve")
	}
	return reconciling(reasonWaitingForTurn, "waiting for workflow %s (%s), since one runs at a time", w.ID, w.Kind)
}

// reportBehind tells of waiting for another object, which has this report.
func reportBehind(title string, ahead report) report {
	if ahead.condition == networkchange.Stalled {
		return stalled(reasonBehindStalled, fmt.Sprintf("%s comes first, and is stalled (%s)", title, ahead.reason),
			"do as its status says, or delete it")
	}
	return reconciling(reasonWaitingForTurn, "waiting for %s, which comes first", title)
}

// refusalOf returns the cause and the words of a refusal. The cause is empty for any other error.
func refusalOf(err error) (cause, text string) {
	// An object is read as one line of JSON, which nobody has seen.
	withoutLine := strings.NewReplacer(" (line 1)", "").Replace
	if refused, is := errors.AsType[*control.Refused](err); is {
		return cmp.Or(refused.Cause, reasonRefused), withoutLine(strings.TrimSpace(refused.Reason + " " + strings.Join(refused.Details, "; ")))
	}
	if _, is := errors.AsType[*migrations.Refusal](err); is {
		return reasonRefused, withoutLine(err.Error())
	}
	return "", ""
}

// needsPerson reports whether a cause, which may be empty, is that of a refusal which will not pass by itself.
func needsPerson(cause string) bool { return cause != "" && !names.Passes(cause) }

// reportOfError words why an object has not started.
func reportOfError(err error) report {
	switch cause, text := refusalOf(err); {
	case cause == "":
		return reconciling(reasonRetrying, "%v", err)
	case !needsPerson(cause):
		return reconciling(cause, "%s", text)
	case cause == names.CauseMissingPermission:
		return stalled(cause, text, "apply this release's manifests, which give the controller its role")
	case cause == reasonHostsRefused:
		return stalled(cause, text, "correct the spec; or put the hosts right, then set and clear spec.paused to have them measured again")
	case cause == names.CausePlanChanged || cause == names.CauseOtherCluster:
		return stalled(cause, text, "delete this object, and apply a file that was made for this cluster as it is now")
	case strings.Contains(text, "; next: "):
		return report{networkchange.Stalled, cause, text}
	default:
		return stalled(cause, text, "correct the spec, or delete this object")
	}
}
