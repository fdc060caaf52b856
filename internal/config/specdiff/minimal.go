package specdiff

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	operv1 "github.com/openshift/api/operator/v1"
)

// MinimalPatch is Patch without the additions that make no difference. A block or field that
// from lacks is left out if the patched spec is still the same as to, as same judges it.
func MinimalPatch(from, to *operv1.NetworkSpec, same func(a, b *operv1.NetworkSpec) bool) (json.RawMessage, error) {
	patch, err := Patch(from, to)
	if err != nil || patch == nil {
		return nil, err
	}
	present, err := encode(from)
	if err != nil {
		return nil, err
	}
	patch, err = withoutNeedless(patch, present, func(shorter json.RawMessage) bool {
		patched, err := Apply(from, shorter)
		return err == nil && same(patched, to)
	})
	if err != nil || string(patch) == "{}" {
		return nil, err
	}
	return patch, nil
}

// withoutNeedless shortens one object of a merge patch. Present is what the patched document has at that place.
// A whole block is tried before its fields, since an empty block can mean more than an absent one.
func withoutNeedless(patch, present json.RawMessage, suffices func(json.RawMessage) bool) (json.RawMessage, error) {
	var fields, presentFields object
	if err := json.Unmarshal(patch, &fields); err != nil {
		return nil, fmt.Errorf("reading a patch: %w", err)
	}
	if isObject(present) {
		if err := json.Unmarshal(present, &presentFields); err != nil {
			return nil, fmt.Errorf("reading a spec: %w", err)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		isAddition := presentFields[key] == nil
		if isAddition && suffices(fields.without(key).encode()) {
			delete(fields, key)
			continue
		}
		if !isObject(fields[key]) {
			continue
		}
		shorter, err := withoutNeedless(fields[key], presentFields[key], func(child json.RawMessage) bool {
			return suffices(fields.with(key, child).encode())
		})
		if err != nil {
			return nil, err
		}
		fields[key] = shorter
		if string(shorter) == "{}" && isObject(presentFields[key]) {
			delete(fields, key)
		}
	}
	return fields.encode(), nil
}

type object map[string]json.RawMessage

func isObject(value json.RawMessage) bool { return len(value) > 0 && value[0] == '{' }

func (o object) with(key string, value json.RawMessage) object {
	changed := maps.Clone(o)
	changed[key] = value
	return changed
}

func (o object) without(key string) object {
	changed := maps.Clone(o)
	delete(changed, key)
	return changed
}

func (o object) encode() json.RawMessage {
	text, _ := json.Marshal(o) // every value came from a JSON document
	return text
}
