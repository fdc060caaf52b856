package crdschema

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
)

// Judge checks objects with the API server's own validator. It evaluates no rule in CEL,
// which would link most of an API server into every program.
type Judge struct {
	root      *props
	validator *validate.SchemaValidator
}

// NewJudge returns the Judge for a kind's schema.
func NewJudge(root *props) (*Judge, error) {
	text, err := json.Marshal(root)
	if err != nil {
		return nil, err
	}
	var openAPI spec.Schema
	if err := json.Unmarshal(text, &openAPI); err != nil {
		return nil, err
	}
	return &Judge{root, validate.NewSchemaValidator(&openAPI, nil, "", strfmt.Default)}, nil
}

// Faults returns, sorted, what the schema would prune from an object or refuse it for.
// The status is left out: its controller writes it anew, and nobody else could mend it.
func (j *Judge) Faults(object map[string]any) []string {
	written := maps.Clone(object)
	delete(written, "status")
	delete(written, "metadata")
	var r reading
	stored := r.object("", written, j.root)
	stored["metadata"] = object["metadata"]
	for _, err := range j.validator.Validate(stored).Errors {
		r.faults = append(r.faults, strings.Replace(err.Error(), " in body ", " ", 1))
	}
	slices.Sort(r.faults)
	return slices.Compact(r.faults)
}

// reading copies a value as the API server reads it: pruned, without nulls, and with the defaults.
type reading struct{ faults []string }

func (r *reading) value(path string, value any, s *props) any {
	switch value := value.(type) {
	case map[string]any:
		if s.Type == "object" {
			return r.object(path+".", value, s)
		}
	case []any:
		if s.Items != nil {
			return r.list(path, value, s)
		}
	}
	return value
}

func (r *reading) object(prefix string, fields map[string]any, s *props) map[string]any {
	read := map[string]any{}
	for name, property := range s.Properties {
		var fallback any
		if property.Default != nil && json.Unmarshal(property.Default.Raw, &fallback) == nil {
			read[name] = fallback
		}
	}
	for name, value := range fields {
		property, declared := s.Properties[name]
		if values := s.AdditionalProperties; values != nil && values.Schema != nil {
			property, declared = *values.Schema, true
		}
		switch {
		case value == nil && !property.Nullable:
		case declared:
			read[name] = r.value(prefix+name, value, &property)
		case keepsUnknown(s):
			read[name] = value
		default:
			r.faults = append(r.faults, fmt.Sprintf("%q is not a known field", prefix+name))
		}
	}
	return read
}

func (r *reading) list(path string, items []any, s *props) []any {
	unique := s.XListType != nil && *s.XListType != "atomic"
	read, seen := make([]any, len(items)), map[string]bool{}
	for i, item := range items {
		at := fmt.Sprintf("%s[%d]", path, i)
		read[i] = r.value(at, item, s.Items.Schema)
		if !unique {
			continue
		}
		key := identity(read[i], s.XListMapKeys)
		if seen[key] {
			r.faults = append(r.faults, at+" repeats an earlier item")
		}
		seen[key] = true
	}
	return read
}

// identity tells the items of a set or a keyed list apart.
func identity(item any, keys []string) string {
	fields, isObject := item.(map[string]any)
	if !isObject || len(keys) == 0 {
		return fmt.Sprintf("%#v", item)
	}
	values := make([]any, len(keys))
	for i, key := range keys {
		values[i] = fields[key]
	}
	return fmt.Sprintf("%#v", values)
}
