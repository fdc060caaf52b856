package configfile

import (
	"regexp"
	"slices"
	"strings"

	"github.com/cnoctl/cnoctl/internal/config"
)

// source leads from the paths that the rules use back into a document.
type source struct {
	root    *value
	unread  map[string]bool
	renames []rename
	// elsewhere says where a field is set that this document has no key for. It is empty if it has them all.
	elsewhere string
	// defaulted lists the fields that the installer filled in.
	defaulted []string
	// edits stands in for root in a JSON Patch.
	edits []edit
}

// rename pairs a path of the operator config with the document's own.
type rename struct{ rules, own string }

// edit is the field that an operation of a JSON Patch changed.
type edit struct {
	field string
	line  position
}

func (s *source) ownPath(field string) string {
	for _, r := range s.renames {
		if rest, ok := cutPath(field, r.rules); ok {
			return r.own + rest
		}
	}
	return field
}

// lineOf takes a path of the rules.
func (s *source) lineOf(field string) position {
	if s.root != nil {
		return s.root.lineOf(s.ownPath(field))
	}
	for _, e := range slices.Backward(s.edits) {
		if isWithin(field, e.field) || isWithin(e.field, field) {
			return e.line
		}
	}
	return nowhere
}

func isWithin(path, parent string) bool {
	_, within := cutPath(path, parent)
	return within
}

// wasUnread reports whether a fault of form kept a field from being read.
func (s *source) wasUnread(field string) bool {
	for parent := s.ownPath(field); parent != ""; parent = parent[:max(0, strings.LastIndexAny(parent, ".["))] {
		if s.unread[parent] {
			return true
		}
	}
	return false
}

// sourceAmong returns the first document that gives a field, or else the first of all.
func sourceAmong(sources []*source, field string) *source {
	i := slices.IndexFunc(sources, func(s *source) bool { return s.lineOf(field) != nowhere || s.wasUnread(field) })
	return sources[max(i, 0)]
}

// mentionedField finds the paths in a message of the rules.
var mentionedField = regexp.MustCompile(`[ (]spec(\.\w+|\[\d+\])+`)

// locate restates a fault in the document's own terms. It returns false for
// one that only follows from a fault of form.
func (s *source) locate(fault config.Fault) (config.Fault, bool) {
	if s.wasUnread(fault.Field) {
		return fault, false
	}
	message := mentionedField.ReplaceAllStringFunc(fault.Message, func(match string) string {
		before, own := match[:1], s.ownPath(match[1:])
		if s.elsewhere != "" && isWithin(own, ovnField) {
			return before + own + " " + s.elsewhere
		}
		return before + own
	})
	if slices.ContainsFunc(s.defaulted, func(field string) bool { return isWithin(fault.Field, field) }) {
		message = "is not set, and the installer's default " + message
	}
	return config.Fault{Field: s.ownPath(fault.Field), Message: withLine(message, s.lineOf(fault.Field))}, true
}
