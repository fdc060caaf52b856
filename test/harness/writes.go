package harness

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/cnoctl/cnoctl/internal/sandbox"
)

// Writer is one of the product's two programs.
type Writer string

// The programs whose writes are logged.
const (
	ByOperator Writer = "operator"
	ByCLI      Writer = "cnoctl"
)

// Write is a request of the product's that the API server has answered.
type Write struct {
	sandbox.Write
	By Writer
}

// Took reports whether the API server carried the write out.
func (w Write) Took() bool { return w.Status < http.StatusMultipleChoices }

// To reports whether the write took, and was to a path with this ending.
func (w Write) To(ending string) bool { return w.Took() && strings.HasSuffix(w.Path, ending) }

// Has reports whether the body holds a text.
func (w Write) Has(text string) bool { return strings.Contains(string(w.Body), text) }

// OfProbes reports whether the write makes or removes the pods that measure nodes, their network policy or their Job.
func (w Write) OfProbes() bool {
	const own = "/namespaces/" + Namespace
	ofKind := strings.Contains(w.Path, own+"/pods") || strings.Contains(w.Path, own+"/networkpolicies")
	ofJob := strings.Contains(w.Path, own+"/jobs") && (w.Verb == http.MethodDelete || strings.Contains(w.Path, "-check-") || w.Has("-check-"))
	return ofJob || ofKind && (w.Verb == http.MethodDelete || w.Has("cnoctl.io/node-task"))
}

// Stored returns the workflow that the write put in the checkpoint, or at the head of the journal.
func (w Write) Stored() (Workflow, bool) {
	var cm corev1.ConfigMap
	if !w.Took() || !strings.Contains(w.Path, "/namespaces/"+Namespace+"/configmaps") || json.Unmarshal(w.Body, &cm) != nil {
		return Workflow{}, false
	}
	var checkpoint Workflow
	if json.Unmarshal([]byte(cm.Data["workflow"]), &checkpoint) == nil {
		return checkpoint, true
	}
	var stored journal
	if json.Unmarshal([]byte(cm.Data["journal"]), &stored) == nil && len(stored.Workflows) > 0 {
		return stored.Workflows[0], true
	}
	return Workflow{}, false
}

// isQuestion reports whether a request only asks who the caller is, what it may do,
// or what would become of a write. Nothing is stored.
func isQuestion(write sandbox.Write) bool {
	return write.DryRun ||
		strings.HasSuffix(write.Path, "/selfsubjectreviews") || strings.HasSuffix(write.Path, "/selfsubjectaccessreviews")
}

// CLIWrites returns every write that cnoctl has tried, leases included. A dry run is not one.
func (w *World) CLIWrites() []sandbox.Write {
	return slices.DeleteFunc(w.CLIProxy.Writes(), isQuestion)
}

type writeLog struct {
	mu     sync.Mutex
	writes []Write

	hookMu sync.Mutex
	hook   func(Write)
}

func (l *writeLog) add(write Write) {
	if write.IsLease() || isQuestion(write.Write) {
		return
	}
	l.mu.Lock()
	l.writes = append(l.writes, write)
	l.mu.Unlock()
	l.hookMu.Lock()
	defer l.hookMu.Unlock()
	if l.hook != nil {
		l.hook(write)
	}
}

// Writes returns the product's writes so far in the order they were answered, leases and dry runs aside.
func (w *World) Writes() []Write {
	w.writes.mu.Lock()
	defer w.writes.mu.Unlock()
	return slices.Clone(w.writes.writes)
}

// RecordWrites returns a function that gives the writes made from now on.
func (w *World) RecordWrites() func() []Write {
	before := len(w.Writes())
	return func() []Write { return w.Writes()[before:] }
}

// AfterWrite has hook called for one write at a time, before its sender hears the answer.
func (w *World) AfterWrite(hook func(Write)) {
	w.writes.hookMu.Lock()
	defer w.writes.hookMu.Unlock()
	w.writes.hook = hook
}

// expectCheckpointsInOrder fails if the operator ever stored a workflow at an earlier place than before.
func (w *World) expectCheckpointsInOrder() {
	running := []string{"Pending", "Validating", "Rendering", "RollingOut", "WaitingForMachines", "Finalizing"}
	place := func(stored Workflow) int {
		if i := slices.Index(running, stored.Phase); i >= 0 {
			return stored.Step*10 + i
		}
		return stored.Step*10 + len(running)
	}
	latest := map[string]Workflow{}
	for _, write := range w.Writes() {
		// Two programs' answers may be logged in either order.
		if stored, ok := write.Stored(); ok && write.By == ByOperator {
			before, seen := latest[stored.ID]
			// The way back starts again at step 1, and is never left.
			turned := before.Abort == nil && stored.Abort != nil
			if seen && !turned && (place(stored) < place(before) || before.Abort != nil && stored.Abort == nil) {
				w.t.Errorf("workflow %s went back from %s to %s", stored.ID, before.Place(), stored.Place())
			}
			latest[stored.ID] = stored
		}
	}
}
