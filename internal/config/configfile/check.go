package configfile

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
)

// ignored is the type of a key whose value is neither checked nor kept.
type ignored struct{}

// checker walks one document against a Go type. It reports what does not fit,
// and returns the rest ready for json.Marshal.
type checker struct {
	*report
	root reflect.Type
	// foreign explains keys, by path, that belong to another kind of object.
	foreign map[string]string
	// tolerant drops unknown keys silently.
	tolerant bool

	// unread holds the paths that a fault kept from being read.
	unread map[string]bool
	fields map[reflect.Type]map[string]reflect.Type
	homes  map[string][]string
}

func newChecker[T any](r *report) *checker {
	return &checker{
		report: r, root: reflect.TypeFor[T](), unread: map[string]bool{}, fields: map[reflect.Type]map[string]reflect.Type{},
	}
}

// fieldsOf returns a struct's types by JSON key.
func (c *checker) fieldsOf(t reflect.Type) map[string]reflect.Type {
	if fields, known := c.fields[t]; known {
		return fields
	}
	fields := map[string]reflect.Type{}
	for field := range t.Fields() {
		switch key, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case key == "" && field.Anonymous && field.Type.Kind() == reflect.Struct:
			maps.Copy(fields, c.fieldsOf(field.Type))
		case key != "" && key != "-":
			fields[key] = field.Type
		}
	}
	c.fields[t] = fields
	return fields
}

func (c *checker) check(v *value, t reflect.Type, path string) (out any, ok bool) {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch {
	case t == reflect.TypeFor[ignored]():
		return nil, false
	case v.kind == nullKind:
		return nil, true
	case t == reflect.TypeFor[runtime.RawExtension]():
		return c.check(v, reflect.TypeFor[map[string]any](), path)
	case reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()):
		return c.selfDecoding(v, reflect.New(t).Interface().(json.Unmarshaler), path)
	}
	switch kind := t.Kind(); {
	case v.kind == objectKind && (kind == reflect.Struct || kind == reflect.Map || kind == reflect.Interface):
		return c.object(v, t, path), true
	case v.kind == listKind && (kind == reflect.Slice || kind == reflect.Interface):
		return c.list(v, t, path), true
	case v.kind == scalarKind && fits(v.scalar, t):
		return v.scalar, true
	}
	c.drop(path, v.line, "%s", mismatch(v, t))
	return nil, false
}

func (c *checker) drop(path string, line position, format string, args ...any) {
	if !c.full() {
		c.unread[path] = true
		c.refuse(path, line, format, args...)
	}
}

func elementType(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Interface {
		return t
	}
	return t.Elem()
}

// list keeps a null for each bad entry, so that the others keep their index.
func (c *checker) list(v *value, t reflect.Type, path string) []any {
	out := make([]any, len(v.items))
	for i, item := range v.items {
		itemPath := path + "[" + strconv.Itoa(i) + "]"
		if item.kind == nullKind && t.Kind() == reflect.Slice {
			c.drop(itemPath, item.line, "is an empty entry; give %s, or remove it", wanted(t.Elem()))
			continue
		}
		out[i], _ = c.check(item, elementType(t), itemPath)
	}
	return out
}

func (c *checker) object(v *value, t reflect.Type, path string) map[string]any {
	out := make(map[string]any, len(v.entries))
	for _, e := range c.distinct(v, path) {
		childType := c.typeOfEntry(v, e, t, path)
		if childType == nil {
			continue
		}
		if child, ok := c.check(e.value, childType, join(path, e.key)); ok {
			out[e.key] = child
		}
	}
	return out
}

// distinct returns the first entry of each key, and refuses the others.
func (r *report) distinct(v *value, path string) []entry {
	entries := make([]entry, 0, len(v.entries))
	lines := make(map[string]position, len(v.entries))
	for _, e := range v.entries {
		if first, seen := lines[e.key]; seen {
			r.refuse(join(path, e.key), e.line, "is a duplicate of the key on %s; "+
				"keep one (documents are parted by ---, and a key overrides a merged one only after the <<)", first)
			continue
		}
		lines[e.key] = e.line
		entries = append(entries, e)
	}
	return entries
}

// typeOfEntry returns nil for a key that has no place in t.
func (c *checker) typeOfEntry(parent *value, e entry, t reflect.Type, path string) reflect.Type {
	if t.Kind() != reflect.Struct {
		if e.notText {
			c.drop(join(path, e.key), e.line, "is a key that YAML does not read as text; put it in quotes")
			return nil
		}
		return elementType(t)
	}
	childType := c.fieldsOf(t)[e.key]
	if childType == nil && !c.tolerant && !c.full() {
		advice, intended := c.advise(t, path, e.key)
		if intended != "" && parent.entry(intended) == nil {
			c.unread[join(path, intended)] = true
		}
		c.refuse(join(path, e.key), e.line, "%s", advice)
	}
	return childType
}

func fits(scalar any, t reflect.Type) bool {
	if n, isInteger := scalar.(int64); isInteger {
		switch zero := reflect.Zero(t); {
		case zero.CanInt():
			return !t.OverflowInt(n)
		case zero.CanUint():
			return n >= 0 && !t.OverflowUint(uint64(n))
		}
	}
	return t.Kind() == reflect.Interface || t.Kind() == reflect.TypeOf(scalar).Kind()
}

// mismatch shows numbers and booleans but never other text, which could be a
// secret that slipped under the wrong key.
func mismatch(v *value, t reflect.Type) string {
	is := "a list"
	switch text, isText := v.scalar.(string); {
	case v.kind == objectKind:
		is = "an object"
	case v.kind == unreadableKind:
		is = "a tagged or infinite value that has no JSON form"
	case v.kind == listKind:
	case isText && fitsUnquoted(text, t):
		return fmt.Sprintf("is the text %q; remove the quotes", clip(text))
	case isText && strings.Contains(text, "{{"):
		return "is a template that was not filled in; render the file first"
	case isText && invisibleIn(text) != "":
		return fmt.Sprintf("is text, because it holds %s; type it again, and give %s", invisibleIn(text), wanted(t))
	case isText:
		is = "text"
	case t.Kind() == reflect.String:
		return fmt.Sprintf("is %s, which YAML does not read as text; put it in quotes", clip(v.text))
	default:
		is = clip(v.text)
	}
	return fmt.Sprintf("is %s; give %s", is, wanted(t))
}

func fitsUnquoted(text string, t reflect.Type) bool {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return fits(n, t)
	}
	return t.Kind() == reflect.Bool && (text == "true" || text == "false")
}

func wanted(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Struct, reflect.Map:
		return "an object"
	case reflect.Slice:
		return "a list"
	case reflect.String:
		return "text"
	case reflect.Bool:
		return "true or false"
	case reflect.Uint32:
		return "a whole number from 0 to 4294967295"
	case reflect.Interface:
		return "a plain value"
	}
	return fmt.Sprintf("a whole number that fits an %s", t.Kind())
}
