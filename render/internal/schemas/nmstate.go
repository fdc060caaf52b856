package schemas

import apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

// anything is an object that keeps every field.
func anything() schema { return schema{Type: "object", XPreserveUnknownFields: new(true)} }

// nodeNetworkPolicy checks the fields that the handler must decode, and keeps all others, which vary with its release.
func nodeNetworkPolicy() schema {
	share := schema{XIntOrString: true, AnyOf: []apiextensionsv1.JSONSchemaProps{{Type: "integer"}, {Type: "string"}}}
	spec := anything().with("nodeSelector", textByKey()).with("capture", textByKey()).with("desiredState", anything()).with("maxUnavailable", share)
	return root(fields{"spec": spec, "status": anything()})
}
