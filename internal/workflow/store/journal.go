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

// journal is the stored list of workflows, newest first. Entries stay encoded,
// so that old ones are carried along untouched.
type journal struct {
	Version   int               `json:"version"`
	Workflows []json.RawMessage `json:"workflows"`
}

func decodeJournal(text string) (journal, error) {
	var header struct {
		Version int `json:"version"`
	}
	if err := json.Unmarshal([]byte(text), &header); err != nil {
		return journal{}, err
	}
	if header.Version > journalVersion {
		return journal{}, &machine.NewerError{Found: header.Version, Known: journalVersion}
	}
	var j journal
	err := json.Unmarshal([]byte(text), &j)
	return j, err
}

// with returns the journal with an entry at its head, in place of the head if replace is set.
func (j journal) with(entry json.RawMessage, replace bool) journal {
	older := j.Workflows
	if replace && len(older) > 0 {
		older = older[1:]
	}
	entries := slices.Concat([]json.RawMessage{entry}, older)
	size := 0
	for i, e := range entries {
		if size += len(e); i > 0 && (i == journalEntries || size > maxBytes) {
			entries = entries[:i]
			break
		}
	}
	return journal{Version: journalVersion, Workflows: entries}
}

func (j journal) encode() (string, error) {
	text, err := json.Marshal(j)
	if err != nil {
		return "", fmt.Errorf("encoding the journal: %w", err)
	}
	return string(text), nil
}
