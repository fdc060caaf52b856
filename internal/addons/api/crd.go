package api

import (
	"fmt"
	"reflect"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cnoctl/cnoctl/internal/config/typeschema"
	"github.com/cnoctl/cnoctl/internal/names"
)

type schemaProps = apiextensionsv1.JSONSchemaProps

// CRD returns the definition of NetworkAddonsConfig, with a schema derived from Spec and Status.
func CRD() *apiextensionsv1.CustomResourceDefinition {
	crd := &apiextensionsv1.CustomResourceDefinition{
		TypeMeta:   metav1.TypeMeta{APIVersion: apiextensionsv1.SchemeGroupVersion.String(), Kind: "CustomResourceDefinition"},
		ObjectMeta: metav1.ObjectMeta{Name: Plural + "." + Group, Annotations: map[string]string{names.CreateOnlyAnnotation: "true"}},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: Group, Scope: apiextensionsv1.ClusterScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: Kind, ListKind: Kind + "List", Plural: Plural, Singular: strings.ToLower(Kind)},
		},
	}
	root := schemaProps{
		Type: "object", Description: "NetworkAddonsConfig requests network add-ons, each by the presence of its field.",
		Properties: map[string]schemaProps{
			"apiVersion": {Type: "string"}, "kind": {Type: "string"}, "metadata": {Type: "object"},
			"spec": typeschema.Of(reflect.TypeFor[Spec]()), "status": typeschema.Of(reflect.TypeFor[Status]()),
		},
		XValidations: apiextensionsv1.ValidationRules{{
			Rule: "self.metadata.name == '" + names.Singleton + "'", Message: "only the object named " + names.Singleton + " has any effect; rename it",
		}},
	}
	column := func(name, conditionType, field string) apiextensionsv1.CustomResourceColumnDefinition {
		return apiextensionsv1.CustomResourceColumnDefinition{Name: name, Type: "string", JSONPath: fmt.Sprintf(".status.conditions[?(@.type==%q)].%s", conditionType, field)}
	}
	for _, version := range []string{"v1", "v1alpha1"} {
		crd.Spec.Versions = append(crd.Spec.Versions, apiextensionsv1.CustomResourceDefinitionVersion{
			Name: version, Served: true, Storage: version == "v1",
			Schema:       &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &root},
			Subresources: &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}},
			AdditionalPrinterColumns: []apiextensionsv1.CustomResourceColumnDefinition{
				column("Available", "Available", "status"), column("Degraded", "Degraded", "status"), column("Workflow", "WorkflowComplete", "reason"),
			},
		})
	}
	return crd
}
