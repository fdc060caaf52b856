package native

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"reflect"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/release"
	"github.com/cnoctl/cnoctl/render"
)

// Renderer renders specs with the cluster's facts. It keeps its last results, since every pass asks again.
type Renderer struct {
	Release  release.Release
	Cluster  *cluster.Cluster
	Operands *Operands

	masquerade   *string
	bootstrapped bool
	stuck        stuckFinder
	recent       [2]rendering
}

type rendering struct {
	spec    *operv1.NetworkSpec
	facts   render.Facts
	objects []*unstructured.Unstructured
}

// Facts gathers what rendering needs to know of the cluster.
func (r *Renderer) Facts(ctx context.Context, v *cluster.View) (render.Facts, error) {
	live, err := r.Operands.workloads(ctx)
	if err != nil {
		return render.Facts{}, err
	}
	return r.facts(ctx, v, live)
}

func (r *Renderer) facts(ctx context.Context, v *cluster.View, live liveWorkloads) (render.Facts, error) {
	userIPsec, err := r.Cluster.UserIPsec(ctx)
	if err != nil {
		return render.Facts{}, err
	}
	// Remembered, so that a deleted DaemonSet comes back with the subnets it had.
	if node := live[nodeRef()]; node != nil {
		r.masquerade = ptr.To(node.object.GetAnnotations()[names.MasqueradeAnnotation])
	}
	side, err := r.sideConfigMaps(ctx)
	if err != nil {
		return render.Facts{}, err
	}
	internal, err := url.Parse(v.Infrastructure.APIServerInternalURL)
	if err != nil {
		return render.Facts{}, fmt.Errorf("reading the infrastructure's apiServerInternalURI: %w", err)
	}
	facts := render.Facts{
		ReleaseVersion:          r.Release.Version,
		Images:                  r.Release.Images,
		Platform:                v.Platform(),
		APIServerHost:           cmp.Or(r.Release.APIServerHost, internal.Hostname()),
		APIServerPort:           cmp.Or(r.Release.APIServerPort, internal.Port(), "443"),
		ControlPlaneReplicas:    3,
		MasqueradeCIDRs:         r.masquerade,
		UserIPsecMachineConfigs: userIPsec,
		NodeIdentity:            side[nodeIdentityConfig] == nil || side[nodeIdentityConfig]["enabled"] == "true",
		RolledOut:               live.rolledOut(),
		PrePull:                 live.order(v.Records.Applied, r.Release.Version).prePull,
		Overrides:               side,
	}
	if v.Config != nil {
		facts.Diagnostics = v.Config.Spec.NetworkDiagnostics
	}
	if v.Infrastructure.ControlPlaneTopology == configv1.SingleReplicaTopologyMode {
		facts.ControlPlaneReplicas = 1
	}
	err = r.addIdentityFacts(ctx, &facts)
	return facts, err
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
		if err := stamp(obj, managed()); err != nil {
			return nil, err
		}
	}
	r.recent = [2]rendering{{spec.DeepCopy(), facts, objects}, r.recent[0]}
	return objects, nil
}
