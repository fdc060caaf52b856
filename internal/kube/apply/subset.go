package apply

import (
	"reflect"
	"slices"
)

// contains reports whether a live JSON value has everything that the wanted one
// has. What the server defaults, and what others add, is no drift.
func contains(live, wanted any) bool {
	switch wanted := wanted.(type) {
	case nil:
		return true
	case map[string]any:
		fields, _ := live.(map[string]any)
		for key, value := range wanted {
			// A binding's subjects have names but do not merge, so an extra one is drift, and a grant that we never made.
			extraSubjects := key == "subjects" && length(fields[key]) != length(value)
			if extraSubjects || !contains(fields[key], value) {
				return false
			}
		}
		return true
	case []any:
		items, _ := live.([]any)
		return containsItems(items, wanted)
	}
	// The server leaves most zero values out.
	return live == wanted || (live == nil && reflect.ValueOf(wanted).IsZero())
}

func length(list any) int {
	items, _ := list.([]any)
	return len(items)
}

func containsItems(live, wanted []any) bool {
	if slices.EqualFunc(live, wanted, contains) {
		return true
	}
	// Lists of named things merge, so another manager's items stay whatever we apply.
	for _, item := range wanted {
		fields, _ := item.(map[string]any)
		if fields["name"] == nil || !slices.ContainsFunc(live, func(candidate any) bool { return contains(candidate, item) }) {
			return false
		}
	}
	return len(wanted) > 0
}
