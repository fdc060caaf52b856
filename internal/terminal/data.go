package terminal

import (
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// JSON writes an indented value. The encoder escapes only ASCII's control characters, and terminals know others.
func JSON(w io.Writer, value any) error {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	return writeEscaped(w, encoded.String())
}

// YAML writes what JSON would, with the same keys in the same order.
func YAML(w io.Writer, value any) error {
	var asJSON, encoded strings.Builder
	if err := JSON(&asJSON, value); err != nil {
		return err
	}
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(asJSON.String()), &document); err != nil {
		return err
	}
	restyle(&document)
	encoder := yaml.NewEncoder(&encoded)
	encoder.SetIndent(2)
	if err := encoder.Encode(&document); err != nil {
		return err
	}
	if err := encoder.Close(); err != nil {
		return err
	}
	return writeEscaped(w, encoded.String())
}

var (
	wordLike = regexp.MustCompile(`^[A-Za-z][ -~]*$`)
	// oldBoolean is what readers of YAML 1.1, such as kubectl, do not take for text.
	oldBoolean = regexp.MustCompile(`(?i)^(y|n|yes|no|on|off)$`)
)

// restyle drops JSON's braces, and its quotes from text that is plainly text. The encoder quotes again what it must.
func restyle(node *yaml.Node) {
	if node.Kind != yaml.ScalarNode || wordLike.MatchString(node.Value) && !oldBoolean.MatchString(node.Value) {
		node.Style = 0
	}
	for _, child := range node.Content {
		restyle(child)
	}
}

// writeEscaped takes a document that has unusual characters only between double quotes.
func writeEscaped(w io.Writer, document string) error {
	var clean strings.Builder
	for _, r := range document {
		if r == '\n' || r > 0xffff || unicode.IsGraphic(r) {
			clean.WriteRune(r)
		} else {
			fmt.Fprintf(&clean, `\u%04x`, r)
		}
	}
	_, err := io.WriteString(w, clean.String())
	return err
}
