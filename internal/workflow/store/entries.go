package store

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/cnoctl/cnoctl/machine"
)

const (
	journalVersion = 1
	journalEntries = 20
	// maxBytes leaves room below the API server's limit of 1 MiB for a ConfigMap.
	maxBytes = 950 << 10
)

// entries is the stored form of a journal, newest first. They stay encoded,
// so that old ones are carried along untouched.
type entries struct {
	Version   int               `json:"version"`
	Workflows []json.RawMessage `json:"workflows"`
}

func decodeEntries(text string) (entries, error) {
	var header struct {
		Version int `json:"version"`
	}
	if err := json.Unmarshal([]byte(text), &header); err != nil {
		return entries{}, err
	}
	if header.Version > journalVersion {
		return entries{}, &machine.NewerError{Found: header.Version, Known: journalVersion}
	}
	var j entries
	err := json.Unmarshal([]byte(text), &j)
	return j, err
}

// with returns the journal with an entry at its head, in place of the head if replace is set.
func (j entries) with(entry json.RawMessage, replace bool) entries {
	older := j.Workflows
	if replace && len(older) > 0 {
		older = older[1:]
	}
	kept := slices.Concat([]json.RawMessage{entry}, older)
	size := 0
	for i, e := range kept {
		size += len(e)
		if i > 0 && (i == journalEntries || size > maxBytes) {
			kept = kept[:i]
			break
		}
	}
	return entries{Version: journalVersion, Workflows: kept}
}

func (j entries) encode() (string, error) {
	text, err := json.Marshal(j)
	if err != nil {
		return "", fmt.Errorf("encoding the journal: %w", err)
	}
	return string(text), nil
}
