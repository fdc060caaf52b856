package ui

import (
	"io"
	"regexp"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/terminal"
)

// splitWarnings takes the good news out of a plan's warnings.
func splitWarnings(all []string) (notes, warnings []string) {
	for _, text := range all {
		if names.Reassures(text) {
			notes = append(notes, text)
		} else {
			warnings = append(warnings, text)
		}
	}
	return notes, warnings
}

// particulars are what two warnings of one sort differ in: indexes, line numbers and quoted values.
var particulars = regexp.MustCompile(`"[^"]*"|\d+`)

// PrintWarnings cuts each sort short by itself. Someone approves the plan, so no sort may crowd out another.
func PrintWarnings(w io.Writer, all []string) {
	notes, warnings := splitWarnings(all)
	terminal.Lines(w, "Note: ", notes)
	var sorts []string
	alike := map[string][]string{}
	for _, warning := range warnings {
		sort := particulars.ReplaceAllString(warning, "")
		if alike[sort] == nil {
			sorts = append(sorts, sort)
		}
		alike[sort] = append(alike[sort], warning)
	}
	for _, sort := range sorts {
		terminal.Lines(w, "Warning: ", alike[sort])
	}
}
