package operand

import (
	"cmp"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/render/internal/schemas"
)

// CRD describes a kind that an operand cannot start without.
type CRD struct {
	Group, Kind, Plural string
	// Singular is the kind in lower case if empty.
	Singular   string
	ShortNames []string
	// Versions are all served. The first is stored.
	Versions      []string
	ClusterScoped bool
	// Status adds the status subresource.
	Status bool
	// Annotations is for api-approved.kubernetes.io, which a k8s.io group needs.
	Annotations map[string]string
}

// Object returns the CRD, to which InApplyOrder adds the schema. It is
// create-only, so that it never replaces the one that the kind's owner installed.
func (c CRD) Object() Object {
	crd := &apiextensionsv1.CustomResourceDefinition{
		TypeMeta:   metav1.TypeMeta{APIVersion: apiextensionsv1.SchemeGroupVersion.String(), Kind: "CustomResourceDefinition"},
		ObjectMeta: metav1.ObjectMeta{Name: c.Plural + "." + c.Group, Annotations: c.Annotations},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: c.Group,
			Scope: apiextensionsv1.NamespaceScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{
				Kind: c.Kind, Plural: c.Plural, Singular: cmp.Or(c.Singular, strings.ToLower(c.Kind)), ShortNames: c.ShortNames,
			},
		},
	}
	if c.ClusterScoped {
		crd.Spec.Scope = apiextensionsv1.ClusterScoped
	}
	for i, name := range c.Versions {
		version := apiextensionsv1.CustomResourceDefinitionVersion{Name: name, Served: true, Storage: i == 0}
		if c.Status {
			version.Subresources = &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}}
		}
		crd.Spec.Versions = append(crd.Spec.Versions, version)
	}
	return Marked(crd, names.CreateOnlyAnnotation)
}

// addSchema gives each version in a CRD's manifest the schema of its kind.
func addSchema(manifest map[string]any, kind string) error {
	field, _, _ := unstructured.NestedFieldNoCopy(manifest, "spec", "versions")
	versions, _ := field.([]any)
	for _, version := range versions {
		schema, err := schemas.For(kind)
		if err != nil {
			return err
		}
		version.(map[string]any)["schema"] = map[string]any{"openAPIV3Schema": schema}
	}
	return nil
}
