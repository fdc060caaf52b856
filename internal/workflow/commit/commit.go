// Package commit says what Git must hold after a change, so that a sync finds nothing to undo. It is pure.
package commit

import (
	"encoding/json"
	"fmt"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/machine"
)

// Action is what to do with one object's file.
type Action string

const (
	// Merge changes some fields, if Git holds the object.
	Merge Action = "Merge"
	// Add stores the whole object, in place of any with its name.
	Add Action = "Add"
	// Delete removes the object, if Git holds it.
	Delete Action = "Delete"
)

// Object is what to commit for one object. Its JSON form is promised.
type Object struct {
	Action Action `json:"action"`
	// Manifest names the object. For Merge it is a JSON merge patch, in which null removes a field.
	Manifest json.RawMessage `json:"manifest"`
}

// Objects is all that there is to commit.
type Objects []Object

// Direct holds merge patches of the two specs, for the edits that were written beside a workflow and are in no record.
type Direct struct {
	OperatorConfig, ClusterConfig json.RawMessage
}

// Of returns what to commit after a workflow, which is nil if the change needed none.
// There is nothing until the workflow has succeeded or been undone.
func Of(w *store.Workflow, direct Direct) (Objects, error) {
	if w != nil && w.Phase != machine.Succeeded && w.Phase != machine.Aborted {
		return nil, nil
	}
	// A workflow that was aborted before it did anything still has the plan that it never ran.
	withdrawn := w != nil && w.Phase == machine.Aborted && !w.Aborting()
	if w == nil || withdrawn {
		w = &store.Workflow{}
	}
	networks, err := networksAfter(w, direct)
	if err != nil {
		return nil, fmt.Errorf("working out what to commit: %w", err)
	}
	machineConfigs, err := machineConfigsAfter(w)
	if err != nil {
		return nil, fmt.Errorf("working out what to commit: %w", err)
	}
	return append(networks, machineConfigs...), nil
}

var instructions = map[Action]string{
	Merge:  "Merge into this object, if Git holds it. A null removes the field.",
	Add:    "Add or replace this object. It stays on the cluster.",
	Delete: "Delete this object, if Git holds it.",
}

// YAML returns a document for each object, under a comment that says what to do with it.
func (objects Objects) YAML() (string, error) {
	documents := make([]string, len(objects))
	for i, object := range objects {
		text, err := yaml.JSONToYAML(object.Manifest)
		if err != nil {
			return "", fmt.Errorf("writing what to commit: %w", err)
		}
		documents[i] = "# " + instructions[object.Action] + "\n" + string(text)
	}
	return strings.Join(documents, "---\n"), nil
}

// manifest has none of the empty fields that the API's own types spell out.
type manifest struct {
	APIVersion string          `json:"apiVersion"`
	Kind       string          `json:"kind"`
	Metadata   metadata        `json:"metadata"`
	Spec       json.RawMessage `json:"spec,omitempty"`
}

type metadata struct {
	Name        string            `json:"name"`
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

func (m manifest) to(action Action) (Object, error) {
	text, err := json.Marshal(m)
	return Object{Action: action, Manifest: text}, err
}
