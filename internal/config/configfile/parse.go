package configfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var errEmpty = errors.New("the file is empty, or holds only comments")

// parse returns the file's documents and the items of its Lists. Its errors
// quote no value from the file, which may hold secrets.
func parse(data []byte) ([]*value, error) { return new(expander).parse(data) }

func (e *expander) parse(data []byte) ([]*value, error) {
	if len(data) > MaxFileSize {
		return nil, fmt.Errorf("the file is larger than the limit of %d MiB", MaxFileSize>>20)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, fmt.Errorf("the file is not text: %w", err)
	}
	if err := checkPunctuation(text); err != nil {
		return nil, err
	}
	// The YAML parser compares each of these directives with every earlier one.
	if count := bytes.Count(text, []byte("%TAG")); count > MaxTagDirectives {
		return nil, fmt.Errorf("the file has %d %%TAG directives, and the limit is %d", count, MaxTagDirectives)
	}
	// Like kubectl, take as YAML whatever is not JSON.
	nodes, isJSON := parseJSON(text)
	if !isJSON {
		if err := commentInJSON(text); err != nil {
			return nil, err
		}
		if nodes, err = parseYAML(text); err != nil {
			return nil, syntaxError(text, err)
		}
	}
	var documents []*value
	for _, node := range nodes {
		document, err := e.expand(node, 0)
		if err != nil {
			return nil, err
		}
		if document.kind != nullKind {
			documents = append(documents, document)
		}
	}
	if len(documents) == 0 {
		return nil, errEmpty
	}
	return flatten(documents)
}

// flatten replaces each List by its items.
func flatten(documents []*value) ([]*value, error) {
	var flat []*value
	for _, document := range documents {
		objects := []*value{document}
		items := document.get("items")
		if items != nil && items.kind == listKind && strings.HasSuffix(document.get("kind").string(), "List") {
			// Two dumps joined without --- would otherwise lose the second.
			var r report
			if r.distinct(document, ""); len(r.faults) > 0 {
				return nil, joinFaults(r.faults[:1])
			}
			var err error
			if objects, err = flatten(items.items); err != nil {
				return nil, err
			}
		}
		flat = append(flat, objects...)
		if len(flat) > MaxObjects {
			return nil, fmt.Errorf("the file has more than the limit of %d objects", MaxObjects)
		}
	}
	return flat, nil
}

func parseYAML(text []byte) ([]*yaml.Node, error) {
	var nodes []*yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nodes, nil
		} else if err != nil {
			return nil, err
		}
		nodes = append(nodes, document.Content...)
	}
}
