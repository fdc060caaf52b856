// Package specdiff compares and patches the specs of the Network objects as JSON.
package specdiff

import (
	"encoding/json"
	"fmt"

	jsonpatch "github.com/evanphx/json-patch/v5"
	operv1 "github.com/openshift/api/operator/v1"
)

// Patch returns the JSON merge patch from one spec to another, or nil if they
// are the same. A nil spec is an empty document.
func Patch[Spec any](from, to *Spec) (json.RawMessage, error) {
	before, err := encode(from)
	if err != nil {
		return nil, err
	}
	after, err := encode(to)
	if err != nil {
		return nil, err
	}
	patch, err := jsonpatch.CreateMergePatch(before, after)
	if err != nil {
		return nil, fmt.Errorf("comparing specs: %w", err)
	}
	if string(patch) == "{}" {
		return nil, nil
	}
	return patch, nil
}

// Apply returns a copy of spec with a merge patch applied.
func Apply(spec *operv1.NetworkSpec, patch json.RawMessage) (*operv1.NetworkSpec, error) {
	doc, err := encode(spec)
	if err != nil {
		return nil, err
	}
	if len(patch) > 0 {
		if doc, err = jsonpatch.MergePatch(doc, patch); err != nil {
			return nil, fmt.Errorf("patching spec: %w", err)
		}
	}
	var patched operv1.NetworkSpec
	if err := json.Unmarshal(doc, &patched); err != nil {
		return nil, fmt.Errorf("patching spec: %w", err)
	}
	return &patched, nil
}

func encode[Spec any](spec *Spec) ([]byte, error) {
	if spec == nil {
		return []byte("{}"), nil
	}
	doc, err := json.Marshal(spec)
	if err != nil {
		return nil, fmt.Errorf("encoding spec: %w", err)
	}
	return doc, nil
}

// Carry returns a copy of spec that has source's value in every field where source differs from one of the others.
func Carry(spec, source *operv1.NetworkSpec, others ...*operv1.NetworkSpec) (*operv1.NetworkSpec, error) {
	spec = spec.DeepCopy()
	for _, other := range others {
		patch, err := Patch(other, source)
		if err != nil {
			return nil, err
		}
		if spec, err = Apply(spec, patch); err != nil {
			return nil, err
		}
	}
	return spec, nil
}
