package configfile

import (
	"strings"

	"github.com/cnoctl/cnoctl/internal/config"
)

// source leads from the paths that the rules use back into a document.
type source struct {
	root    *value
	unread  map[string]bool
	renames []rename
}

// rename pairs a path of the operator config with the document's own.
type rename struct{ rules, own string }

func (s *source) ownPath(field string) string {
	for _, r := range s.renames {
		if rest, ok := cutPath(field, r.rules); ok {
			return r.own + rest
		}
	}
	return field
}

// locate restates a fault in the document's own terms. It returns false for
// one that only follows from a fault of form.
func (s *source) locate(fault config.Fault) (config.Fault, bool) {
	path := s.ownPath(fault.Field)
	for parent := path; parent != ""; parent = parent[:max(0, strings.LastIndexAny(parent, ".["))] {
		if s.unread[parent] {
			return fault, false
		}
	}
	message := fault.Message
	for _, r := range s.renames {
		message = strings.ReplaceAll(message, "("+r.rules, "("+r.own)
	}
	return config.Fault{Field: path, Message: withLine(message, s.root.lineOf(path))}, true
}
