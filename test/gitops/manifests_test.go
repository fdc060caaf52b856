package gitops_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	h "github.com/cnoctl/cnoctl/test/harness"
)

var realCRDs = flag.String("crds", "", "a folder with the CRDs of Argo CD, its operator, Flux and ACM, in place of stand-ins that accept any field")

// installRecipes applies the tools' manifests, and refuses any field that their CRDs do not have.
func installRecipes(t *testing.T, c client.Client) {
	t.Helper()
	objects := h.Objects(t, h.RecipeFile(t, "argocd-application.yaml"), h.RecipeFile(t, "argocd-health.yaml"),
		h.RecipeFile(t, "flux.yaml"), h.RecipeFile(t, "acm.yaml"))
	if *realCRDs != "" {
		files, err := filepath.Glob(filepath.Join(*realCRDs, "*.yaml"))
		h.Must(t, err)
		applyFiles(t, c, files...)
	}
	for _, obj := range objects {
		if *realCRDs == "" {
			h.Must(t, client.IgnoreAlreadyExists(c.Create(t.Context(), standIn(obj))))
		}
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: obj.GetNamespace()}}
		h.Must(t, client.IgnoreAlreadyExists(c.Create(t.Context(), namespace)))
		apply(t, c, obj)
	}
}

func applyFiles(t *testing.T, c client.Client, files ...string) {
	t.Helper()
	for _, file := range files {
		text, err := os.ReadFile(file)
		h.Must(t, err)
		for _, obj := range h.Objects(t, string(text)) {
			apply(t, c, obj)
		}
	}
}

// apply waits for the object's kind to be served.
func apply(t *testing.T, c client.Client, obj *unstructured.Unstructured) {
	t.Helper()
	body, err := obj.MarshalJSON()
	h.Must(t, err)
	h.Poll(func() bool {
		err = c.Patch(t.Context(), obj, client.RawPatch(types.ApplyPatchType, body), client.FieldOwner("administrator"), client.FieldValidation("Strict"))
		return !meta.IsNoMatchError(err) && !apierrors.IsNotFound(err)
	})
	h.Must(t, err)
}

func standIn(obj *unstructured.Unstructured) *apiextensionsv1.CustomResourceDefinition {
	kind := obj.GroupVersionKind()
	resource, _ := meta.UnsafeGuessKindToResource(kind)
	anything := &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}
	return &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: resource.GroupResource().String()},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: kind.Group, Scope: apiextensionsv1.NamespaceScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: kind.Kind, Plural: resource.Resource, Singular: strings.ToLower(kind.Kind)},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: kind.Version, Served: true, Storage: true,
				Schema:       &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: anything},
				Subresources: &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}},
			}},
		},
	}
}
