package configfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"go.yaml.in/yaml/v3"
)

// parseJSON reads a stream of JSON objects or lists. The YAML parser would refuse some:
// surrogate pairs, and objects that follow each other, as jq prints them.
func parseJSON(text []byte) (nodes []*yaml.Node, ok bool) {
	if start := bytes.TrimSpace(text); !bytes.HasPrefix(start, []byte("{")) && !bytes.HasPrefix(start, []byte("[")) {
		return nil, false
	}
	p := jsonParser{decoder: json.NewDecoder(bytes.NewReader(text)), text: text, line: 1}
	p.decoder.UseNumber()
	for p.decoder.More() {
		node, err := p.node(0)
		if err != nil {
			return nil, false
		}
		nodes = append(nodes, node)
		if len(nodes) > MaxObjects {
			return nodes, true // enough to be refused
		}
	}
	_, err := p.decoder.Token()
	return nodes, errors.Is(err, io.EOF)
}

type jsonParser struct {
	decoder *json.Decoder
	text    []byte
	offset  int64
	line    int // of offset
}

func (p *jsonParser) node(depth int) (*yaml.Node, error) {
	if depth > MaxDepth {
		return nil, errTooDeep(p.line)
	}
	token, err := p.decoder.Token()
	if err != nil {
		return nil, err
	}
	end := p.decoder.InputOffset()
	p.line += bytes.Count(p.text[p.offset:end], []byte("\n"))
	p.offset = end

	node := &yaml.Node{Kind: yaml.ScalarNode, Line: p.line}
	switch token := token.(type) {
	case json.Delim:
		node.Kind = yaml.SequenceNode
		if token == '{' {
			node.Kind = yaml.MappingNode
		}
		return node, p.fill(node, depth)
	case string:
		node.Value, node.Tag, node.Style = token, "!!str", yaml.DoubleQuotedStyle
	case nil:
		node.Value = "null"
	default:
		node.Value = fmt.Sprint(token)
	}
	return node, nil
}

func (p *jsonParser) fill(parent *yaml.Node, depth int) error {
	for p.decoder.More() {
		child, err := p.node(depth + 1)
		if err != nil {
			return err
		}
		parent.Content = append(parent.Content, child)
	}
	_, err := p.decoder.Token() // the closing bracket
	return err
}
