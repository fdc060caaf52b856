package golden

import (
	"encoding/json"
	"reflect"
	"strings"
)

// JSONKeys lists the paths in a type's JSON, each with its kind of value. It stops at Kubernetes's own types.
func JSONKeys(path string, t reflect.Type) (lines []string) {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	foreign := t.PkgPath() != "" && !strings.HasPrefix(t.PkgPath(), "github.com/cnoctl/")
	switch {
	case foreign || reflect.PointerTo(t).Implements(reflect.TypeFor[json.Marshaler]()):
		return []string{path + " " + t.String()}
	case t.Kind() == reflect.Slice:
		return JSONKeys(path+"[]", t.Elem())
	case t.Kind() == reflect.Map:
		return JSONKeys(path+".*", t.Elem())
	case t.Kind() != reflect.Struct:
		return []string{path + " " + kindOf(t)}
	}
	for field := range t.Fields() {
		switch key, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case field.Anonymous && key == "":
			lines = append(lines, JSONKeys(path, field.Type)...)
		case key == "" && field.IsExported():
			lines = append(lines, JSONKeys(path+"."+field.Name, field.Type)...)
		case key != "-" && field.IsExported():
			lines = append(lines, JSONKeys(path+"."+key, field.Type)...)
		}
	}
	return lines
}

func kindOf(t reflect.Type) string {
	if zero := reflect.Zero(t); zero.CanInt() || zero.CanUint() || zero.CanFloat() {
		return "number"
	}
	return t.Kind().String()
}
