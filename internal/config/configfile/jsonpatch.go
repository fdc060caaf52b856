package configfile

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// operation is one of a JSON Patch (RFC 6902), checked against the API's types.
type operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	From  string `json:"from,omitempty"`
	Value any    `json:"value"`

	// field is Path as the rules write it. A "-" is still in it, as [-].
	field string
	// inList is set if Path goes through an entry of a list by its number, and isEntry if it ends at an entry.
	inList, isEntry bool
	line            position
}

// eitherSpec has the keys of both Network objects, since a JSON Patch does not say which it is for.
type eitherSpec struct{}

func patchChecker(r *report) *checker {
	c := newChecker[object[eitherSpec]](r)
	keys := maps.Clone(c.fieldsOf(reflect.TypeFor[configv1.NetworkSpec]()))
	maps.Copy(keys, c.fieldsOf(reflect.TypeFor[operv1.NetworkSpec]()))
	c.fields[reflect.TypeFor[eitherSpec]()] = keys
	return c
}

// patchesNetwork tells a JSON Patch of a Network from one of another kind of object.
func patchesNetwork(document *value) bool {
	keys := patchChecker(nil).fieldsOf(reflect.TypeFor[eitherSpec]())
	return slices.ContainsFunc(document.items, func(item *value) bool {
		rest, inSpec := strings.CutPrefix(item.get("path").string(), "/spec/")
		key, _, _ := strings.Cut(rest, "/")
		return inSpec && keys[key] != nil
	})
}

func (b *builder) addJSONPatch(document *value) {
	if b.file.Operator == nil {
		b.file.Operator = b.newPart(patch{}, shared{}, &source{})
	}
	if len(b.file.operations)+len(document.items) > MaxOperations {
		b.refuse("", document.line, "the JSON Patch passes the limit of %d operations", MaxOperations)
		return
	}
	c := patchChecker(&b.report)
	faults := len(b.faults)
	var operations []operation
	for _, item := range document.items {
		if op, ok := c.operation(item); ok {
			operations = append(operations, op)
		}
	}
	// Half a patch would break rules that the whole keeps.
	if len(b.faults) == faults {
		b.file.operations = append(b.file.operations, operations...)
	}
}

func (c *checker) operation(item *value) (op operation, ok bool) {
	faults := len(c.faults)
	c.distinct(item, "")
	op = operation{Op: item.get("op").string(), Path: item.get("path").string(), line: item.line}
	switch {
	case !slices.Contains([]string{"add", "remove", "replace", "move", "copy", "test"}, op.Op):
		c.refuse("op", item.line, "%q is not an operation of a JSON Patch; use add, remove, replace, move, copy or test", clip(op.Op))
		return op, false
	case strings.HasPrefix(op.Path, "/metadata/") && op.Op != "test":
		c.warn("path", item.line, "%q is skipped, since cnoctl changes only the spec", clip(op.Path))
		return op, false
	}
	t := c.follow(&op, "path")
	if t == nil {
		return op, false
	}
	switch given := item.get("value"); {
	case op.Op == "remove":
	case op.Op == "move", op.Op == "copy":
		from := operation{Path: item.get("from").string(), line: item.line}
		if fromType := c.follow(&from, "from"); fromType != nil && fromType != t {
			c.refuse("from", item.line, "%s holds another kind of value than %s", from.field, op.field)
		}
		op.From = from.Path
	case given == nil:
		c.refuse("value", item.line, "is missing; %s in a JSON Patch needs one", op.Op)
	case given.kind == nullKind && op.isEntry:
		c.refuse(op.field, given.line, "is an empty entry; give %s", wanted(t))
	default:
		op.Value, _ = c.check(given, t, op.field)
	}
	return op, len(c.faults) == faults
}

// follow fills in where an operation's path leads, and returns the type there, or nil after a fault. Key is that of the path.
func (c *checker) follow(op *operation, key string) reflect.Type {
	if op.Path != "/spec" && !strings.HasPrefix(op.Path, "/spec/") {
		c.refuse(key, op.line, "is %q, but in a JSON Patch of a Network it must start with /spec", clip(op.Path))
		return nil
	}
	t := c.root
	steps := strings.Split(op.Path, "/")[1:]
	for i, step := range steps {
		step = strings.NewReplacer("~1", "/", "~0", "~").Replace(step)
		op.isEntry = t.Kind() == reflect.Slice
		switch kind := t.Kind(); {
		case op.isEntry:
			_, err := strconv.ParseUint(step, 10, 31)
			if appends := step == "-" && i == len(steps)-1; err != nil && !appends {
				c.refuse(op.field, op.line, "is a list, so the path needs the number of an entry here, or a - at its end")
				return nil
			}
			op.field, op.inList, t = op.field+"["+step+"]", op.inList || err == nil, t.Elem()
		case t == reflect.TypeFor[runtime.RawExtension](), kind == reflect.Interface:
			op.field, t = join(op.field, step), reflect.TypeFor[any]()
		case kind == reflect.Struct, kind == reflect.Map:
			if t = c.typeOfEntry(nil, entry{key: step, line: op.line}, t, op.field); t == nil {
				return nil
			}
			op.field = join(op.field, step)
		default:
			c.refuse(op.field, op.line, "is %s, so a path cannot go into it; replace it whole", wanted(t))
			return nil
		}
		for t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
	}
	return t
}
