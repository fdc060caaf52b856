package golden

import (
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"
)

// CRD checks that a manifest holds this definition. Source is the package that makes it.
func CRD(t *testing.T, path, source string, crd *apiextensionsv1.CustomResourceDefinition) {
	t.Helper()
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(crd)
	if err != nil {
		t.Fatal(err)
	}
	delete(fields, "status")
	text, err := yaml.Marshal(fields)
	if err != nil {
		t.Fatal(err)
	}
	File(t, path, "# Generated from "+source+" by make docs.\n"+string(text))
}
