package configfile

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
)

// What messages call the two Network objects.
const (
	operatorConfig = "operator config"
	clusterConfig  = "cluster config (or install-config)"
)

// keep adds a part to what earlier documents have said about the same object.
// Twice in one file is more likely a slip of copying than two fragments, unless a policy or the like holds them.
func (b *builder) keep(slot **Part, part *Part, document embedded, what string) {
	if !document.wrapped {
		if first := b.given[what]; first != nil {
			b.refuseSecond(what, first, document.value)
			return
		}
		b.given[what] = document.value
	}
	earlier := *slot
	if earlier == nil {
		*slot = part
		return
	}
	earlier.spec = union(earlier.spec, part.spec, "spec", func(field string) {
		if field == networkTypeField {
			field = typeField
		}
		first, second := sourceAmong(earlier.sources, field), part.sources[0]
		b.refuse(second.ownPath(field), second.lineOf(field),
			"has another value on %s; give each field in one place, and a list whole", first.lineOf(field))
	})
	earlier.Patch, earlier.Whole = b.encode(earlier.spec), earlier.Whole || part.Whole
	earlier.sources = append(earlier.sources, part.sources...)
	for field, given := range part.shared {
		if _, known := earlier.shared[field]; !known {
			earlier.shared[field] = given
		}
	}
}

// union returns the keys of both merge patches. Where they differ it tells conflict, and keeps the first.
func union(first, second patch, path string, conflict func(field string)) patch {
	both := maps.Clone(first)
	for _, key := range slices.Sorted(maps.Keys(second)) {
		old, given := first[key]
		oldBlock, oldIsBlock := old.(patch)
		newBlock, newIsBlock := second[key].(patch)
		switch {
		case !given:
			both[key] = second[key]
		case oldIsBlock && newIsBlock:
			both[key] = union(oldBlock, newBlock, join(path, key), conflict)
		case !sameJSON(old, second[key]):
			conflict(join(path, key))
		}
	}
	return both
}

func sameJSON(a, b any) bool {
	first, err1 := json.Marshal(a)
	second, err2 := json.Marshal(b)
	return err1 == nil && err2 == nil && bytes.Equal(first, second)
}
