package operands

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/configtest"
	"github.com/cnoctl/cnoctl/render"
)

func TestEveryRenderedKindButCRDsIsPruned(t *testing.T) {
	configtest.Check(t, func(t *rapid.T) {
		spec := config.Defaulted(configtest.Spec().Draw(t, "spec"), nil, config.Cluster{HostMTU: 1500})
		objects, err := render.Objects(spec, render.Facts{
			Images: render.ImagesFrom(func(string) string { return "" }), APIServerHost: "api.test", APIServerPort: "6443",
			NodeIdentity: rapid.Bool().Draw(t, "identity"),
		})
		if err != nil {
			t.Fatal(err)
		}
		for _, o := range objects {
			if pruned := slices.Contains(Kinds(), o.GroupVersionKind()); pruned == (o.GetKind() == "CustomResourceDefinition") {
				t.Fatalf("%s: pruned is %t", o.GroupVersionKind(), pruned)
			}
		}
	})
}
