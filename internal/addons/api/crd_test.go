package api_test

import (
	"testing"

	"github.com/cnoctl/cnoctl/internal/addons/api"
	"github.com/cnoctl/cnoctl/internal/testutil/golden"
)

func TestGeneratedCRD(t *testing.T) {
	golden.CRD(t, "../../../manifests/addons/crd.yaml", "internal/addons/api", api.CRD())
}
