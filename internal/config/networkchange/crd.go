package networkchange

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cnoctl/cnoctl/internal/config/typeschema"
)

// Steers reports whether a key of the spec stays editable once the change has begun.
func Steers(key string) bool { return key == "schedule" || key == "paused" || key == "abort" }

// CRD returns the definition of NetworkChange, with a schema derived from Spec and Status.
func CRD() *apiextensionsv1.CustomResourceDefinition {
	type column = apiextensionsv1.CustomResourceColumnDefinition
	const ready = `.status.conditions[?(@.type=="` + Ready + `")].`
	return &apiextensionsv1.CustomResourceDefinition{
		TypeMeta:   metav1.TypeMeta{APIVersion: apiextensionsv1.SchemeGroupVersion.String(), Kind: "CustomResourceDefinition"},
		ObjectMeta: metav1.ObjectMeta{Name: Plural + "." + Group},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: Group, Scope: apiextensionsv1.ClusterScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: Kind, ListKind: Kind + "List", Plural: Plural, Singular: strings.ToLower(Kind)},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: Version, Served: true, Storage: true,
				Schema:       &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: rootSchema()},
				Subresources: &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}},
				AdditionalPrinterColumns: []column{
					{Name: "Ready", Type: "string", JSONPath: ready + "status"},
					{Name: "Reason", Type: "string", JSONPath: ready + "reason"},
					{Name: "Workflow", Type: "string", JSONPath: ".status.workflow"},
					{Name: "Ticket", Type: "string", JSONPath: ".spec.ticket"},
					{Name: "Age", Type: "date", JSONPath: ".metadata.creationTimestamp"},
					{Name: "Message", Type: "string", JSONPath: ready + "message", Priority: 1},
				},
			}},
		},
	}
}

func rootSchema() *apiextensionsv1.JSONSchemaProps {
	spec, status := typeschema.Of(reflect.TypeFor[Spec]()), typeschema.Of(reflect.TypeFor[Status]())
	spec.Required = []string{"edit"}
	// kstatus takes an object that has no status for one that is done.
	status.Default = &apiextensionsv1.JSON{Raw: []byte(`{"observedGeneration":-1}`)}
	root := &apiextensionsv1.JSONSchemaProps{
		Type: "object", Description: "NetworkChange is one change to the cluster's network. Creating it is consent, and it runs once.",
		Required: []string{"spec"},
		Properties: map[string]apiextensionsv1.JSONSchemaProps{
			"apiVersion": {Type: "string"}, "kind": {Type: "string"}, "metadata": {Type: "object"}, "spec": spec, "status": status,
		},
	}
	for _, key := range slices.DeleteFunc(slices.Sorted(maps.Keys(spec.Properties)), Steers) {
		root.XValidations = append(root.XValidations, fixedOnceBegun("spec."+key))
	}
	return root
}

func fixedOnceBegun(field string) apiextensionsv1.ValidationRule {
	const notBegun = "!has(oldSelf.status) || !has(oldSelf.status.digest)"
	return apiextensionsv1.ValidationRule{
		Rule: fmt.Sprintf("%s || (has(self.%[2]s) ? has(oldSelf.%[2]s) && self.%[2]s == oldSelf.%[2]s : !has(oldSelf.%[2]s))", notBegun, field),
		Message: field + " cannot change once the change has begun, as only spec.schedule, spec.paused and spec.abort can; " +
			"make a new NetworkChange under another name",
	}
}
