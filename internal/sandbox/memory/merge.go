package memory

import (
	"maps"
	"reflect"
)

// fields is a JSON object. The functions here change none of their arguments, and share what they can.
type fields = map[string]any

// with replaces whole keys; nil removes one.
func with(base, changes fields) fields {
	changed := make(fields, len(base)+len(changes))
	maps.Copy(changed, base)
	for key, value := range changes {
		if changed[key] = value; value == nil {
			delete(changed, key)
		}
	}
	return changed
}

func metadata(content fields) fields {
	found, _ := content["metadata"].(fields)
	return found
}

func withMetadata(content, changes fields) fields {
	return with(content, fields{"metadata": with(metadata(content), changes)})
}

// merged applies a JSON merge patch.
func merged(base, patch fields) fields {
	changes := maps.Clone(patch)
	for key, value := range patch {
		if inner, nested := value.(fields); nested {
			old, _ := base[key].(fields)
			changes[key] = merged(old, inner)
		}
	}
	return with(base, changes)
}

// withoutDropped removes the fields that a manager has stopped applying, unless someone
// has changed them since or one of the configs still in force has them. Lists are atomic.
func withoutDropped(live, previous fields, inForce []fields) fields {
	changes := fields{}
	for key, was := range previous {
		var holders []fields
		for _, config := range inForce {
			if value := config[key]; value != nil {
				inner, _ := value.(fields)
				holders = append(holders, inner)
			}
		}
		inner, nested := was.(fields)
		if now, stillNested := live[key].(fields); nested && stillNested {
			left := withoutDropped(now, inner, holders)
			if changes[key] = left; len(left) == 0 && len(holders) == 0 {
				changes[key] = nil
			}
		} else if len(holders) == 0 && reflect.DeepEqual(live[key], was) {
			changes[key] = nil
		}
	}
	return with(live, changes)
}

// applied returns an object after a forced server-side apply.
func applied(old *object, manager string, config fields) *object {
	config = merged(nil, config) // a null asks for nothing
	configs, inForce := map[string]fields{manager: config}, []fields{config}
	if old == nil {
		return &object{content: config, applied: configs}
	}
	for other, theirs := range old.applied {
		if other != manager {
			configs[other], inForce = theirs, append(inForce, theirs)
		}
	}
	return &object{content: merged(withoutDropped(old.content, old.applied[manager], inForce), config), applied: configs}
}
