package networkchange_test

import (
	"testing"

	"github.com/cnoctl/cnoctl/internal/config/networkchange"
	"github.com/cnoctl/cnoctl/internal/testutil/golden"
)

func TestGeneratedCRD(t *testing.T) {
	for _, folder := range []string{"drive-stock", "operator"} {
		golden.CRD(t, "../../../manifests/"+folder+"/crd.yaml", "internal/config/networkchange", networkchange.CRD())
	}
}
