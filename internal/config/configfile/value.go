package configfile

import (
	"strconv"
	"strings"
)

type valueKind int

const (
	nullKind valueKind = iota
	scalarKind
	listKind
	objectKind
	unreadableKind // a scalar with no meaning in JSON
)

// value is a YAML node with its aliases and merge keys expanded. Its methods
// accept nil, which stands for an absent key.
type value struct {
	kind    valueKind
	line    int
	text    string // of a scalar, as written
	scalar  any    // string, bool, int64 or float64
	items   []*value
	entries []entry
}

type entry struct {
	key  string
	line int
	// notText marks a key that YAML reads as something else, such as on or 010.
	notText bool
	value   *value
}

func (v *value) entry(key string) *entry {
	if v == nil {
		return nil
	}
	for i := range v.entries {
		if v.entries[i].key == key {
			return &v.entries[i]
		}
	}
	return nil
}

func (v *value) get(keys ...string) *value {
	for _, key := range keys {
		e := v.entry(key)
		if e == nil {
			return nil
		}
		v = e.value
	}
	return v
}

func (v *value) hasAny(keys ...string) bool {
	for _, key := range keys {
		if v.entry(key) != nil {
			return true
		}
	}
	return false
}

// string is empty unless v is text.
func (v *value) string() string {
	if v == nil {
		return ""
	}
	text, _ := v.scalar.(string)
	return text
}

// lineOf returns the line of a path such as spec.serviceNetwork[0]. For an
// absent key it returns the line of the list entry that lacks it, or else 0.
func (v *value) lineOf(path string) int {
	line, itemLine := 0, 0
	for _, step := range strings.FieldsFunc(path, func(r rune) bool { return r == '.' || r == '[' || r == ']' }) {
		if e := v.entry(step); e != nil {
			v, line = e.value, e.line
		} else if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(v.items) {
			v = v.items[i]
			line, itemLine = v.line, v.line
		} else {
			return itemLine
		}
	}
	return line
}
