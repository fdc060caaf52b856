package configfile

import (
	"slices"

	"github.com/cnoctl/cnoctl/internal/config/networkchange"
)

// withRemovals returns a NetworkChange with a null wherever one of its patches spells a removal out.
func withRemovals(document *value) *value {
	return mapEntries(document, func(e entry) *value {
		if e.key != "spec" {
			return e.value
		}
		return mapEntries(e.value, func(e entry) *value {
			if e.key != "edit" && e.key != "madeFor" {
				return e.value
			}
			return nullsForRemovals(e.value)
		})
	})
}

func nullsForRemovals(v *value) *value {
	v = mapEntries(v, func(e entry) *value {
		if e.value.string() == networkchange.Remove {
			return &value{kind: nullKind, line: e.value.line}
		}
		return nullsForRemovals(e.value)
	})
	v.items = slices.Clone(v.items)
	for i, item := range v.items {
		v.items[i] = nullsForRemovals(item)
	}
	return v
}

// mapEntries returns a copy, since an alias may share the original.
func mapEntries(v *value, replace func(entry) *value) *value {
	copied := *v
	copied.entries = slices.Clone(v.entries)
	for i, e := range v.entries {
		copied.entries[i].value = replace(e)
	}
	return &copied
}
