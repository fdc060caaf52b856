// Package typeschema derives the schema of a custom resource from its Go types.
package typeschema

import (
	"maps"
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

type schemaProps = apiextensionsv1.JSONSchemaProps

// Of holds types and no rules, which are for the reader to check. Every object keeps its
// unknown keys, so that the reader can name them: the API server would drop them unseen.
func Of(t reflect.Type) apiextensionsv1.JSONSchemaProps {
	switch t {
	case reflect.TypeFor[metav1.Time]():
		return schemaProps{Type: "string", Format: "date-time"}
	case reflect.TypeFor[metav1.Duration]():
		return schemaProps{Type: "string"}
	case reflect.TypeFor[runtime.RawExtension]():
		return schemaProps{Type: "object", XPreserveUnknownFields: new(true)}
	case reflect.TypeFor[corev1.Affinity]():
		return schemaProps{Type: "object", Description: "A pod's affinity.", XPreserveUnknownFields: new(true)}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return Of(t.Elem())
	case reflect.String:
		return schemaProps{Type: "string"}
	case reflect.Bool:
		return schemaProps{Type: "boolean"}
	case reflect.Int, reflect.Int64, reflect.Uint32:
		return schemaProps{Type: "integer", Format: "int64"}
	case reflect.Slice:
		return schemaProps{Type: "array", Items: &apiextensionsv1.JSONSchemaPropsOrArray{Schema: new(Of(t.Elem()))}}
	case reflect.Map:
		return schemaProps{Type: "object", AdditionalProperties: &apiextensionsv1.JSONSchemaPropsOrBool{Allows: true, Schema: new(Of(t.Elem()))}}
	case reflect.Struct:
		object := schemaProps{Type: "object", Properties: map[string]schemaProps{}, XPreserveUnknownFields: new(true)}
		for field := range t.Fields() {
			if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key == "" {
				maps.Copy(object.Properties, Of(field.Type).Properties)
			} else {
				object.Properties[key] = Of(field.Type)
			}
		}
		return object
	default:
		panic("no schema for " + t.String())
	}
}
