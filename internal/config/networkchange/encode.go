package networkchange

import (
	"bytes"
	"fmt"

	"sigs.k8s.io/yaml"
)

// YAML returns the change as a file. What it asks for comes first, and the long part that it was made for last.
func (c NetworkChange) YAML() ([]byte, error) {
	var err error
	if c.Spec, err = spellRemovals(c.Spec); err != nil {
		return nil, fmt.Errorf("encoding the change: %w", err)
	}
	tail := struct {
		MadeFor *MadeFor `json:"madeFor"`
	}{c.Spec.MadeFor}
	c.Spec.MadeFor = nil
	text, err := yaml.Marshal(c)
	if err != nil {
		return nil, fmt.Errorf("encoding the change: %w", err)
	}
	if tail.MadeFor == nil {
		return text, nil
	}
	madeFor, err := yaml.Marshal(tail)
	if err != nil {
		return nil, fmt.Errorf("encoding the plan: %w", err)
	}
	// Keys are sorted, so the text ends within spec.
	text = append(text, "  # Without what follows, this change fits any cluster.\n"...)
	for line := range bytes.Lines(madeFor) {
		text = append(append(text, "  "...), line...)
	}
	return text, nil
}
