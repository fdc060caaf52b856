package configfile

import (
	"fmt"
	"math"

	"go.yaml.in/yaml/v3"
)

// expander turns nodes into values, within the limits.
type expander struct {
	budget
	// start is the position before the first line of the text.
	start position
}

func (e *expander) at(line int) position { return position{e.start.file, e.start.number + line} }

func (e *expander) expand(node *yaml.Node, depth int) (*value, error) {
	if depth > MaxDepth {
		return nil, errTooDeep(node.Line)
	}
	if node.Kind == yaml.AliasNode {
		return e.expand(node.Alias, depth+1)
	}
	if err := e.spend(1, len(node.Value), node.Line); err != nil {
		return nil, err
	}
	switch node.Kind {
	case yaml.SequenceNode:
		return e.list(node, depth)
	case yaml.MappingNode:
		return e.object(node, depth)
	}
	v := scalar(node)
	v.line = e.at(node.Line)
	return v, nil
}

func (e *expander) list(node *yaml.Node, depth int) (*value, error) {
	if n := len(node.Content); n > MaxListLength {
		return nil, fmt.Errorf("a list has %d entries, and the limit is %d (line %d)", n, MaxListLength, node.Line)
	}
	list := &value{kind: listKind, line: e.at(node.Line)}
	for _, child := range node.Content {
		item, err := e.expand(child, depth+1)
		if err != nil {
			return nil, err
		}
		list.items = append(list.items, item)
	}
	return list, nil
}

func (e *expander) object(node *yaml.Node, depth int) (*value, error) {
	if n := len(node.Content) / 2; n > MaxListLength {
		return nil, fmt.Errorf("an object has %d keys, and the limit is %d (line %d)", n, MaxListLength, node.Line)
	}
	object := &value{kind: objectKind, line: e.at(node.Line)}
	var merged []entry
	overridden := map[string]bool{}
	for i := 0; i+1 < len(node.Content); i += 2 {
		keyNode := node.Content[i]
		child, err := e.expand(node.Content[i+1], depth+1)
		if err != nil {
			return nil, err
		}
		if keyNode.ShortTag() == "!!merge" {
			entries, err := e.mergedEntries(child, keyNode.Line)
			if err != nil {
				return nil, err
			}
			merged = append(merged, entries...)
			continue
		}
		key, err := e.key(keyNode)
		if err != nil {
			return nil, err
		}
		key.value = child
		object.entries = append(object.entries, key)
		// Only a key written after << overrides. YAML and kubectl disagree about
		// one written before, so that stays a duplicate.
		if len(merged) > 0 {
			overridden[key.key] = true
		}
	}
	for _, each := range merged {
		if !overridden[each.key] {
			object.entries = append(object.entries, each)
		}
	}
	return object, nil
}

func (e *expander) key(node *yaml.Node) (entry, error) {
	line := node.Line
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if node.Kind != yaml.ScalarNode {
		return entry{}, fmt.Errorf("YAML syntax, line %d: a key is a list or an object; "+
			"is this a template whose {{ }} was not filled in?", line)
	}
	return entry{key: node.Value, line: e.at(line), notText: scalar(node).string() != node.Value}, e.spend(0, len(node.Value), line)
}

// mergedEntries returns what a << brings in. Of a list of objects, the first
// that has a key gives it.
func (e *expander) mergedEntries(from *value, line int) ([]entry, error) {
	objects := []*value{from}
	if from.kind == listKind {
		objects = from.items
	}
	var entries []entry
	givenBy := map[string]*value{}
	for _, object := range objects {
		if object.kind != objectKind {
			return nil, fmt.Errorf("YAML syntax, line %d: << takes an object, or a list of objects", line)
		}
		for _, each := range object.entries {
			if first := givenBy[each.key]; first == nil || first == object {
				givenBy[each.key] = object
				entries = append(entries, each)
			}
		}
	}
	return entries, e.spend(len(entries), 0, line)
}

// scalar gives a node the meaning that kubectl, which reads YAML 1.1, gives it.
func scalar(node *yaml.Node) *value {
	v := &value{kind: scalarKind, text: node.Value}
	switch node.ShortTag() {
	case "!!null":
		v.kind = nullKind
	case "!!str", "!!timestamp", "!!merge":
		v.scalar = node.Value
		// yaml.v3 takes yes, no, on, off, y and n as booleans only when asked for one.
		var truth bool
		if node.Style == 0 && len(node.Value) <= len("off") && node.Decode(&truth) == nil {
			v.scalar = truth
		}
	case "!!bool":
		v.scalar = decoded[bool](node)
	case "!!int", "!!float":
		v.scalar = number(node)
	}
	if v.kind == scalarKind && v.scalar == nil {
		v.kind = unreadableKind
	}
	return v
}

// number returns an int64 where that is exact, since 1400.0 reaches the API
// server as 1400. It returns nil for what JSON cannot hold.
func number(node *yaml.Node) any {
	n, ok := decoded[float64](node).(float64)
	switch {
	case !ok || math.IsNaN(n) || math.IsInf(n, 0):
		return nil
	case n == math.Trunc(n) && math.Abs(n) < 1<<53:
		return int64(n)
	}
	if exact := decoded[int64](node); exact != nil && node.ShortTag() == "!!int" {
		return exact
	}
	return n
}

// decoded returns a T, or nil.
func decoded[T any](node *yaml.Node) any {
	var out T
	if node.Decode(&out) != nil {
		return nil
	}
	return out
}
