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

// position is a line of a file. The file is named only if several are read.
type position struct {
	file   string
	number int
}

// nowhere is the position of what no line gives.
var nowhere position

func (p position) String() string {
	if p.file == "" {
		return "line " + strconv.Itoa(p.number)
	}
	return "line " + strconv.Itoa(p.number) + " of " + p.file
}

// value is a YAML node with its aliases and merge keys expanded. Its methods
// accept nil, which stands for an absent key.
type value struct {
	kind    valueKind
	line    position
	text    string // of a scalar, as written
	scalar  any    // string, bool, int64 or float64
	items   []*value
	entries []entry
}

type entry struct {
	key  string
	line position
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

// list is empty unless v is one.
func (v *value) list() []*value {
	if v == nil {
		return nil
	}
	return v.items
}

func stepsOf(path string) []string {
	return strings.FieldsFunc(path, func(r rune) bool { return r == '.' || r == '[' || r == ']' })
}

// at returns the value at a path such as spec.serviceNetwork[0], or nil.
func (v *value) at(path string) *value {
	for _, step := range stepsOf(path) {
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(v.list()) {
			v = v.items[i]
		} else {
			v = v.get(step)
		}
	}
	return v
}

// lineOf returns the line of a path such as spec.serviceNetwork[0]. For an
// absent key it returns the line of the list entry that lacks it, or else nowhere.
func (v *value) lineOf(path string) position {
	var line, itemLine position
	for _, step := range stepsOf(path) {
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
