package configfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// parse returns the documents that are not empty. Its errors quote nothing from
// the file, which may hold secrets.
func parse(data []byte) ([]*value, error) {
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
	// Like kubectl, take as YAML whatever is not JSON.
	nodes, isJSON := parseJSON(text)
	if !isJSON {
		if nodes, err = parseYAML(text); err != nil {
			return nil, err
		}
	}
	var documents []*value
	var e expander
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
		return nil, errors.New("the file is empty, or holds only comments")
	}
	return documents, nil
}

func parseYAML(text []byte) ([]*yaml.Node, error) {
	var nodes []*yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nodes, nil
		} else if err != nil {
			return nil, syntaxError(text, err)
		}
		nodes = append(nodes, document.Content...)
	}
}
