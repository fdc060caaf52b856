package api_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/cnoctl/cnoctl/internal/addons/api"
	"github.com/cnoctl/cnoctl/internal/testutil/golden"
)

func TestGeneratedCRD(t *testing.T) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(api.CRD())
	if err != nil {
		t.Fatal(err)
	}
	delete(fields, "status")
	text, err := yaml.Marshal(fields)
	if err != nil {
		t.Fatal(err)
	}
	golden.File(t, "../../../manifests/addons/crd.yaml", "# Generated from internal/addons/api by make docs.\n"+string(text))
}
