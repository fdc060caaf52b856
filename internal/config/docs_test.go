package config_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/cnoctl/cnoctl/internal/config"
)

type documented struct{ byDefault, changes string }

// documentedFields reads the tables of the page, by each field's whole path.
func documentedFields(t *testing.T) map[string]documented {
	t.Helper()
	page, err := os.ReadFile("../../docs/reference/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	under, row := regexp.MustCompile("Under `(.*?)`"), regexp.MustCompile("(?m)^\\| `(.*?)` \\| (.*?) \\| (.*?) \\|")
	fields := map[string]documented{}
	for section := range strings.SplitSeq(string(page), "\n## ") {
		prefix := ""
		if match := under.FindStringSubmatch(section); match != nil {
			prefix = match[1] + "."
		}
		for _, match := range row.FindAllStringSubmatch(section, -1) {
			fields[prefix+match[1]] = documented{match[2], match[3]}
		}
	}
	return fields
}

// specFields visits each leaf of a spec by its JSON path. It adds a missing block
// or first entry where create says so, and skips it otherwise.
func specFields(v reflect.Value, path string, create func(path string) bool, visit func(string, reflect.Value)) {
	switch t := v.Type(); {
	case t.Kind() == reflect.Pointer && t.Elem().Kind() == reflect.Struct:
		if v.IsNil() && create(path) {
			v.Set(reflect.New(t.Elem()))
		}
		if !v.IsNil() {
			specFields(v.Elem(), path, create, visit)
		}
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Struct:
		if v.Len() == 0 && create(path) {
			v.Set(reflect.MakeSlice(t, 1, 1))
		}
		if v.Len() > 0 {
			specFields(v.Index(0), path+"[]", create, visit)
		}
	case t.Kind() == reflect.Struct && t != reflect.TypeFor[runtime.RawExtension]():
		for i := range t.NumField() {
			name, _, _ := strings.Cut(t.Field(i).Tag.Get("json"), ",")
			specFields(v.Field(i), strings.Trim(path+"."+name, "."), create, visit)
		}
	default:
		visit(path, v)
	}
}

// fieldAt returns one leaf of a spec, adding the blocks that lead to it.
func fieldAt(spec *operv1.NetworkSpec, path string) (field reflect.Value) {
	specFields(reflect.ValueOf(spec), "", func(block string) bool { return strings.HasPrefix(path, block) }, func(p string, v reflect.Value) {
		if p == path {
			field = v
		}
	})
	return field
}

// specFor is a defaulted spec of the network type that a field belongs to.
func specFor(t *testing.T, path string) *operv1.NetworkSpec {
	t.Helper()
	patch := plain
	if strings.Contains(path, "SDN") || strings.HasPrefix(path, "kubeProxyConfig") {
		patch = sdn("")
	}
	return config.Defaulted(specOf(t, patch), nil, hosts1500())
}

func TestDocsListEveryFieldOfTheSpec(t *testing.T) {
	var want []string
	specFields(reflect.ValueOf(&operv1.NetworkSpec{}), "", func(string) bool { return true }, func(path string, _ reflect.Value) { want = append(want, path) })
	slices.Sort(want)
	assertEqual(t, want, slices.Sorted(maps.Keys(documentedFields(t))))
}

func TestDocsGiveEachFieldsDefault(t *testing.T) {
	for path, doc := range documentedFields(t) {
		spec := specFor(t, path)
		want := "unset"
		if strings.HasPrefix(path, "additionalNetworks") {
			spec = config.Defaulted(specOf(t, "additionalNetworks: [{type: SimpleMacvlan, name: net}]"), nil, hosts1500())
		}
		field := fieldAt(spec, path)
		// This one is not a pointer, but is always written.
		if !field.IsZero() || path == "disableNetworkDiagnostics" {
			want = fmt.Sprintf("`%v`", reflect.Indirect(field))
		}
		if doc.byDefault == "required" {
			field.SetZero()
			if got := config.Judge(spec, nil, hosts1500()); got.Verdict == config.OK && len(got.Warnings) == 0 {
				t.Errorf("%s is not required", path)
			}
		} else if !strings.HasPrefix(doc.byDefault, want) {
			t.Errorf("%s: the default is %s, not %s", path, want, doc.byDefault)
		}
	}
}

// alter gives a field another value.
func alter(t *testing.T, field reflect.Value) {
	t.Helper()
	before, _ := json.Marshal(field.Interface())
	for _, value := range []string{`true`, `false`, `22`, `"10.0.0.0/16"`, `["10.0.0.0/16"]`, `{"key": ["value"]}`} {
		other := reflect.New(field.Type())
		if json.Unmarshal([]byte(value), other.Interface()) == nil && value != string(before) {
			field.Set(other.Elem())
			return
		}
	}
	t.Fatalf("no other value for a %s", field.Type())
}

func TestDocsSayHowEachFieldChanges(t *testing.T) {
	for path, doc := range documentedFields(t) {
		applied := specFor(t, path)
		fieldAt(applied, path)
		next := applied.DeepCopy()
		alter(t, fieldAt(next, path))
		want := "freely"
		if faults := fmt.Sprint(config.UnsafeChanges(applied, next, hosts1500())); strings.Contains(faults, "migrat") {
			want = "by migration"
		} else if faults != "[]" {
			want = "never"
		}
		if doc.changes != want {
			t.Errorf("%s changes %s, not %s", path, want, doc.changes)
		}
	}
}
