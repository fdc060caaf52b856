package specdiff

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	operv1 "github.com/openshift/api/operator/v1"
)

// Change is one field that differs. From or To is empty where the field is unset.
type Change struct {
	Field string          `json:"field"`
	From  json.RawMessage `json:"from,omitempty"`
	To    json.RawMessage `json:"to,omitempty"`
}

// Changes lists the fields that differ, sorted by path. A list counts as one field.
func Changes[Spec any](from, to *Spec) ([]Change, error) {
	before, err := leaves(from)
	if err != nil {
		return nil, err
	}
	after, err := leaves(to)
	if err != nil {
		return nil, err
	}
	all := maps.Clone(before)
	maps.Copy(all, after)
	changes := []Change{}
	for _, field := range slices.Sorted(maps.Keys(all)) {
		// An empty block is news only if it comes or goes: hybridOverlayConfig: {} turns the overlay on.
		if string(all[field]) == "{}" && (from == nil || hasBelow(all, field)) {
			continue
		}
		if !bytes.Equal(before[field], after[field]) {
			changes = append(changes, Change{Field: field, From: before[field], To: after[field]})
		}
	}
	return changes, nil
}

func hasBelow(fields map[string]json.RawMessage, path string) bool {
	for field := range fields {
		if strings.HasPrefix(field, path+".") {
			return true
		}
	}
	return false
}

// AgreeWhereChanged reports whether a and b have the same value in every field
// that differs between from and to. A spec that cannot be encoded agrees with nothing.
func AgreeWhereChanged(a, b, from, to *operv1.NetworkSpec) bool {
	changed, err := Changes(from, to)
	if err != nil {
		return false
	}
	differing, err := Changes(a, b)
	return err == nil && !slices.ContainsFunc(differing, func(d Change) bool {
		return slices.ContainsFunc(changed, func(c Change) bool { return c.Field == d.Field })
	})
}

func leaves[Spec any](spec *Spec) (map[string]json.RawMessage, error) {
	doc, err := encode(spec)
	if err != nil {
		return nil, err
	}
	found := map[string]json.RawMessage{}
	return found, flatten("spec", doc, found)
}

func flatten(path string, value json.RawMessage, into map[string]json.RawMessage) error {
	if value[0] != '{' {
		if string(value) != "null" {
			into[path] = value
		}
		return nil
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(value, &fields); err != nil {
		return fmt.Errorf("reading %s: %w", path, err)
	}
	found := len(into)
	for key, child := range fields {
		if err := flatten(path+"."+key, child, into); err != nil {
			return err
		}
	}
	if len(into) == found {
		into[path] = json.RawMessage("{}")
	}
	return nil
}
