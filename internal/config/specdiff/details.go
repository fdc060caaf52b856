package specdiff

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// Details breaks a change down for people: a list of named entries by name, as in
// additionalNetworks[storage], and an object by key, even one that is held as JSON in a string.
// A change that has no such parts, or only reorders or respaces them, is its own detail.
func (c Change) Details() []Change { return c.details(false) }

// details with byNumber also pairs the entries of two lists of one length.
func (c Change) details(byNumber bool) (details []Change) {
	from, to := partsOf(c.From, byNumber), partsOf(c.To, byNumber)
	if !from.comparesWith(to) {
		return []Change{c}
	}
	all := maps.Clone(from.parts)
	maps.Copy(all, to.parts)
	for _, step := range slices.Sorted(maps.Keys(all)) {
		if part := (Change{c.Field + step, from.parts[step], to.parts[step]}); !bytes.Equal(part.From, part.To) {
			details = append(details, part.details(true)...)
		}
	}
	if len(details) == 0 {
		return []Change{c}
	}
	return details
}

type shape int

const (
	plain shape = iota
	block
	namedList
	numberedList
)

// composite is a JSON value, with its parts by the step of a path that leads to each.
type composite struct {
	shape shape
	parts map[string]json.RawMessage
}

func (a composite) comparesWith(b composite) bool {
	return a.shape == b.shape && a.shape != plain && (a.shape != numberedList || len(a.parts) == len(b.parts))
}

func partsOf(value json.RawMessage, byNumber bool) composite {
	var text string
	if json.Unmarshal(value, &text) == nil {
		var compact bytes.Buffer
		if json.Compact(&compact, []byte(text)) != nil {
			return composite{}
		}
		value = compact.Bytes()
	}
	var fields map[string]json.RawMessage
	if json.Unmarshal(value, &fields) == nil && fields != nil {
		whole := composite{block, map[string]json.RawMessage{}}
		for key, field := range fields {
			whole.parts["."+key] = field
		}
		return whole
	}
	var entries []json.RawMessage
	if json.Unmarshal(value, &entries) != nil || len(entries) == 0 {
		return composite{}
	}
	named, numbered := map[string]json.RawMessage{}, map[string]json.RawMessage{}
	for i, entry := range entries {
		var head struct {
			Name string `json:"name"`
		}
		if json.Unmarshal(entry, &head) == nil && head.Name != "" {
			named["["+head.Name+"]"] = entry
		}
		numbered[fmt.Sprintf("[%d]", i)] = entry
	}
	switch {
	case len(named) == len(entries):
		return composite{namedList, named}
	case byNumber:
		return composite{numberedList, numbered}
	}
	return composite{}
}
