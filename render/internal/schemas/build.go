package schemas

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// schema is built up by methods that each return a changed copy.
type schema apiextensionsv1.JSONSchemaProps

type fields map[string]schema

func (s *schema) props() *apiextensionsv1.JSONSchemaProps {
	return (*apiextensionsv1.JSONSchemaProps)(s)
}

// root is a whole object.
func root(own fields, required ...string) schema {
	all := fields{"apiVersion": text(), "kind": text(), "metadata": object(nil)}
	maps.Copy(all, own)
	return object(all, required...)
}

func object(all fields, required ...string) schema {
	s := schema{Type: "object", Required: required}
	for name, field := range all {
		s = s.with(name, field)
	}
	return s
}

func (s schema) with(name string, field schema) schema {
	properties := map[string]apiextensionsv1.JSONSchemaProps{}
	maps.Copy(properties, s.Properties)
	properties[name] = *field.props()
	s.Properties = properties
	return s
}

func text() schema { return schema{Type: "string"} }

func flag() schema { return schema{Type: "boolean"}.byDefault("false") }

func timestamp() schema { return schema{Type: "string", Format: "date-time"} }

func integer(least, most float64) schema {
	return schema{Type: "integer", Format: "int32", Minimum: &least, Maximum: &most}
}

func oneOf(words ...string) schema {
	s := text()
	for _, word := range words {
		s.Enum = append(s.Enum, apiextensionsv1.JSON{Raw: []byte(strconv.Quote(word))})
	}
	return s
}

func matching(pattern string) schema { return schema{Type: "string", Pattern: pattern} }

func address() schema {
	return schema{Type: "string", AnyOf: []apiextensionsv1.JSONSchemaProps{{Format: "ipv4"}, {Format: "ipv6"}}}
}

func cidr() schema { return schema{Type: "string", Format: "cidr"} }

func textByKey() schema {
	return schema{Type: "object", AdditionalProperties: &apiextensionsv1.JSONSchemaPropsOrBool{Allows: true, Schema: new(text()).props()}}
}

func listOf(item schema) schema {
	return schema{Type: "array", Items: &apiextensionsv1.JSONSchemaPropsOrArray{Schema: item.props()}}
}

// setOf lets each writer own its items, where a plain list has one owner.
func setOf(item schema) schema {
	s := listOf(item)
	s.XListType = new("set")
	return s
}

// keyedBy is setOf for objects.
func keyedBy(key string, item schema) schema {
	s := listOf(item)
	s.XListType, s.XListMapKeys = new("map"), []string{key}
	return s
}

// upTo bounds a string or a list, which then may not be empty. The API server accepts a costly rule only on bounded values.
func (s schema) upTo(most int64) schema {
	if s.Type == "array" {
		s.MinItems, s.MaxItems = new(int64(1)), &most
	} else {
		s.MinLength, s.MaxLength = new(int64(1)), &most
	}
	return s
}

func (s schema) notEmpty() schema {
	s.MinProperties = new(int64(1))
	return s
}

func (s schema) exactlyOne() schema {
	s.MaxProperties = new(int64(1))
	return s.notEmpty()
}

func (s schema) byDefault(json string) schema {
	s.Default = &apiextensionsv1.JSON{Raw: []byte(json)}
	return s
}

// check adds a rule in CEL.
func (s schema) check(rule, message string) schema {
	s.XValidations = append(slices.Clip(s.XValidations), apiextensionsv1.ValidationRule{Rule: rule, Message: message})
	return s
}

// choice adds a field that is set when another has this value, and only then.
func (s schema) choice(selector, value, name string, field schema) schema {
	return s.with(name, field).check(
		fmt.Sprintf("has(self.%[1]s) == (has(self.%[2]s) && self.%[2]s == '%[3]s')", name, selector, value),
		fmt.Sprintf("set %s if %s is %s, and only then", name, selector, value))
}

func (s schema) immutable() schema {
	return s.check("self == oldSelf", "cannot change; delete the object and make a new one")
}

func selector() schema {
	requirement := object(fields{"key": text(), "operator": oneOf("In", "NotIn", "Exists", "DoesNotExist"), "values": listOf(text())}, "key", "operator")
	s := object(fields{"matchLabels": textByKey(), "matchExpressions": listOf(requirement)})
	s.XMapType = new("atomic")
	return s
}

// selectors is an object of selectors, all required.
func selectors(names ...string) schema {
	s := object(nil, names...)
	for _, name := range names {
		s = s.with(name, selector())
	}
	return s
}

// conditions are keyed, because each node's ovnkube applies one of its own.
func conditions() schema {
	return keyedBy("type", object(fields{
		"type": text(), "status": oneOf("True", "False", "Unknown"), "reason": text(), "message": text(),
		"lastTransitionTime": timestamp(), "observedGeneration": {Type: "integer", Format: "int64"},
	}, "type", "status", "reason", "message", "lastTransitionTime"))
}
