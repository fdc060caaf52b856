// Package status derives conditions, events and metrics from a workflow. It reads and writes nothing.
package status

import (
	"fmt"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

type workflow = machine.Record[migrations.Plan]

// The types of the conditions that describe the workflow.
const (
	WorkflowComplete = "WorkflowComplete"
	WorkflowBlocked  = "WorkflowBlocked"
)

const asExpected = "AsExpected"

// Snapshot is what conditions are derived from.
type Snapshot struct {
	// Workflow is the running one, else the last; nil if there has been none.
	Workflow *workflow
	// Queued is set while a newer edit waits behind the workflow.
	Queued bool
	// Fault is what is wrong apart from the workflow. Its cause becomes Degraded's reason.
	Fault *machine.Mark
	// Updating describes the workloads that have pods of an older template; empty if none has.
	Updating string
	// Available is set once the network has been up. It is never taken back.
	Available bool
	// Migrating is set while the applied spec holds a migration.
	Migrating bool
}

// Describe says in one line what a workflow is doing, or how it ended.
func Describe(w *workflow) string {
	text := w.Kind
	if w.Aborting() && !w.Phase.Ended() {
		text += " is being aborted:"
	}
	if !w.Phase.Ended() {
		text += fmt.Sprintf(" step %d of %d (%s)", w.Step, w.Plan.Len(), w.Plan.Steps[w.Step-1].Summary)
	}
	switch {
	case w.Paused != nil && w.Blocked != nil:
		return text + ": " + w.Blocked.Message + "; " + explain(w.Paused)
	case w.Paused != nil:
		return text + ": " + explain(w.Paused)
	case w.Phase == machine.Aborted && w.Aborting():
		return text + " was aborted by " + w.Abort.By + ", and undone"
	case w.Blocked != nil:
		return fmt.Sprintf("%s: %s; %s", text, w.Message, explain(w.Blocked))
	case w.Message != "":
		return text + ": " + w.Message
	case w.Phase == machine.Succeeded:
		return text + " is complete"
	}
	return text
}

func explain(mark *machine.Mark) string {
	if mark.Next == "" {
		return mark.Message
	}
	return fmt.Sprintf("%s; next: %s", mark.Message, mark.Next)
}

// WorkflowConditions returns WorkflowComplete and WorkflowBlocked, or nothing if there has been no workflow.
func WorkflowConditions(s Snapshot) []operv1.OperatorCondition {
	w := s.Workflow
	if w == nil {
		return nil
	}
	message := Describe(w)
	if s.Queued {
		message += "; a newer edit waits until this workflow ends"
	}
	blocked := condition(WorkflowBlocked, false, asExpected, "")
	if hold := w.Hold(); hold != nil {
		blocked = condition(WorkflowBlocked, true, hold.Cause, explain(hold))
	}
	complete := condition(WorkflowComplete, w.Phase == machine.Succeeded, string(w.Phase), message)
	return []operv1.OperatorCondition{complete, blocked}
}

// OperatorConditions returns Available, Progressing, Degraded and Upgradeable.
func OperatorConditions(s Snapshot) []operv1.OperatorCondition {
	return []operv1.OperatorCondition{available(s), progressing(s), degraded(s), upgradeable(s)}
}

// acting reports whether an approved workflow is under way.
func (s Snapshot) acting() bool {
	return s.Workflow != nil && s.Workflow.Approved && !s.Workflow.Phase.Ended()
}

func available(s Snapshot) operv1.OperatorCondition {
	if s.Available {
		return condition(operv1.OperatorStatusTypeAvailable, true, asExpected, "")
	}
	return condition(operv1.OperatorStatusTypeAvailable, false, "Startup", "The network is starting up")
}

func progressing(s Snapshot) operv1.OperatorCondition {
	conditionType := operv1.OperatorStatusTypeProgressing
	switch {
	case s.acting() && s.Workflow.Phase == machine.WaitingForMachines:
		return condition(conditionType, true, "MachineConfig", Describe(s.Workflow))
	case s.acting():
		return condition(conditionType, true, "Deploying", Describe(s.Workflow))
	case s.Updating != "":
		return condition(conditionType, true, "Deploying", "Waiting for "+s.Updating)
	}
	return condition(conditionType, false, asExpected, "")
}

func degraded(s Snapshot) operv1.OperatorCondition {
	if s.Fault != nil {
		return condition(operv1.OperatorStatusTypeDegraded, true, s.Fault.Cause, explain(s.Fault))
	}
	return condition(operv1.OperatorStatusTypeDegraded, false, asExpected, "")
}

func upgradeable(s Snapshot) operv1.OperatorCondition {
	changesNodes := s.acting() && (s.Workflow.Plan.RebootsPerNode > 0 || s.Workflow.Plan.Live())
	if s.Migrating || changesNodes {
		return condition(operv1.OperatorStatusTypeUpgradeable, false, "MigrationInProgress",
			"A network migration is under way; let it finish first")
	}
	return condition(operv1.OperatorStatusTypeUpgradeable, true, asExpected, "")
}

func condition(conditionType string, holds bool, reason, message string) operv1.OperatorCondition {
	c := operv1.OperatorCondition{Type: conditionType, Status: operv1.ConditionFalse, Reason: reason, Message: message}
	if holds {
		c.Status = operv1.ConditionTrue
	}
	return c
}
