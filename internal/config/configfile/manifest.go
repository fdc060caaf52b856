package configfile

import (
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"regexp"
	"strconv"
	"strings"
)

// Document is one document of a file of manifests, or one item of a List.
type Document struct{ root *value }

// Flaw is what is wrong at one place in a file. Line is 0 if it is the whole file.
type Flaw struct {
	Line    int
	Message string
}

// ReadDocuments reads a file of any objects, within the same limits as Read.
// A file with a flaw gives no documents. It fails only when r does.
func ReadDocuments(r io.Reader) ([]Document, *Flaw, error) {
	data, err := ReadBounded(r)
	if err != nil {
		return nil, nil, err
	}
	roots, refusal := parse(data)
	if refusal != nil && !errors.Is(refusal, errEmpty) {
		return nil, new(flawOf(refusal.Error(), 0)), nil
	}
	documents := make([]Document, len(roots))
	for i, root := range roots {
		documents[i] = Document{root}
	}
	return documents, nil, nil
}

// Line is where the document begins.
func (d Document) Line() int { return d.root.line.number }

// Text returns the text under a path of keys, or "".
func (d Document) Text(keys ...string) string { return d.root.get(keys...).string() }

// String says what the document is, and quotes no value but its header.
func (d Document) String() string { return describe(d.root) }

// Decode fills a struct as far as the document fits it, and returns what does not.
// With partial, the struct names only some of the object's keys.
func (d Document) Decode(into any, partial bool) (flaws []Flaw) {
	var r report
	c := newChecker[ignored](&r)
	c.root, c.tolerant = reflect.TypeOf(into).Elem(), partial
	data, err := json.Marshal(c.object(d.root, c.root, ""))
	if err == nil {
		err = json.Unmarshal(data, into)
	}
	if err != nil {
		r.refuse("", d.root.line, "%v", err)
	}
	for _, fault := range r.faults {
		flaws = append(flaws, flawOf(fault.String(), d.Line()))
	}
	return flaws
}

// selfDecoding checks a value whose type has a JSON form of its own, such as a quantity or a time.
func (c *checker) selfDecoding(v *value, into json.Unmarshaler, path string) (any, bool) {
	out, ok := c.check(v, reflect.TypeFor[any](), path)
	if !ok {
		return out, false
	}
	data, err := json.Marshal(out)
	if err == nil {
		err = into.UnmarshalJSON(data)
	}
	if err != nil {
		c.drop(path, v.line, "is not a valid %s", reflect.TypeOf(into).Elem().Name())
		return nil, false
	}
	return out, true
}

// ownLine finds the line that one of this package's messages is about.
var ownLine = regexp.MustCompile(`^YAML syntax(, line (\d+)):|( \(line (\d+)\))$`)

func flawOf(message string, otherwise int) Flaw {
	match := ownLine.FindStringSubmatch(message)
	if match == nil {
		return Flaw{otherwise, message}
	}
	line, _ := strconv.Atoi(match[2] + match[4]) // digits, from one of the two
	return Flaw{line, strings.Replace(message, match[1]+match[3], "", 1)}
}
