package native

import (
	"reflect"
	"time"

	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/driver/operands"
	"github.com/cnoctl/cnoctl/internal/kube/apply"
	"github.com/cnoctl/cnoctl/internal/release"
	"github.com/cnoctl/cnoctl/render"
)

// Renderer renders specs with the cluster's facts. It keeps its last results, since every pass asks again.
type Renderer struct {
	operands.FactReader
	applier *apply.Applier
	recent  [2]rendering
}

// NewRenderer returns a Renderer whose drivers apply through the applier.
func NewRenderer(c *cluster.Cluster, applier *apply.Applier, of release.Release) *Renderer {
	return &Renderer{FactReader: operands.FactReader{Release: of, Cluster: c}, applier: applier}
}

// NextLook is when a pass should run to look for a stuck pod; zero if none need.
func (r *Renderer) NextLook() time.Time { return r.applier.NextLook() }

type rendering struct {
	spec    *operv1.NetworkSpec
	facts   render.Facts
	objects []*unstructured.Unstructured
}

// Objects returns a spec's operands, stamped as ours. Callers must not change them.
func (r *Renderer) Objects(spec *operv1.NetworkSpec, facts render.Facts) ([]*unstructured.Unstructured, error) {
	for _, known := range r.recent {
		if reflect.DeepEqual(known.spec, spec) && reflect.DeepEqual(known.facts, facts) {
			return known.objects, nil
		}
	}
	objects, err := render.Objects(spec, facts)
	if err != nil {
		return nil, err
	}
	for _, obj := range objects {
		if err := apply.Stamp(obj, operands.Label()); err != nil {
			return nil, err
		}
	}
	r.recent = [2]rendering{{spec.DeepCopy(), facts, objects}, r.recent[0]}
	return objects, nil
}
