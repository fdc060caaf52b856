package operands

import (
	"cmp"
	"context"
	"fmt"
	"net/url"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/kube/apply"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/release"
	"github.com/cnoctl/cnoctl/render"
)

// FactReader gathers what rendering needs to know of the cluster.
type FactReader struct {
	Release release.Release
	Cluster *cluster.Cluster

	masquerade   *string
	bootstrapped bool
}

// ReadFacts gathers the facts once, straight from the API server.
func ReadFacts(ctx context.Context, c *cluster.Cluster, v *cluster.View, of release.Release) (render.Facts, error) {
	live, err := Workloads(ctx, NewApplier(c))
	if err != nil {
		return render.Facts{}, err
	}
	reader := FactReader{Release: of, Cluster: c}
	return reader.Facts(ctx, v, live)
}

// Facts gathers the facts of a cluster whose workloads have been read.
func (r *FactReader) Facts(ctx context.Context, v *cluster.View, live apply.Workloads) (render.Facts, error) {
	userIPsec, err := r.Cluster.UserIPsec(ctx)
	if err != nil {
		return render.Facts{}, err
	}
	// Remembered, so that a deleted DaemonSet comes back with the subnets it had.
	if node := live[nodeRef()]; node != nil {
		r.masquerade = ptr.To(node.Object.GetAnnotations()[names.MasqueradeAnnotation])
	}
	overrides, err := r.overrideConfigMaps(ctx)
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
		NodeIdentity:            overrides[nodeIdentityConfig] == nil || overrides[nodeIdentityConfig]["enabled"] == "true",
		RolledOut:               rolledOut(live),
		PrePull:                 OrderFor(live, v.Records.Applied, r.Release.Version).prePull,
		Overrides:               overrides,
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

// addIdentityFacts reads what the node identity webhook waits for, once its server is up.
func (r *FactReader) addIdentityFacts(ctx context.Context, facts *render.Facts) error {
	if !facts.NodeIdentity || !facts.RolledOut[names.NodeIdentityNamespace+"/"+names.NodeIdentity] {
		return nil
	}
	if !r.bootstrapped {
		bootstrap, err := kube.Find[corev1.ConfigMap](ctx, r.Cluster.Live, metav1.NamespaceSystem, "bootstrap")
		if err != nil {
			return fmt.Errorf("reading the bootstrap status: %w", err)
		}
		r.bootstrapped = bootstrap != nil && bootstrap.Data["status"] == "complete"
	}
	ca, err := kube.Find[corev1.ConfigMap](ctx, r.Cluster.Live, names.NodeIdentityNamespace, names.NodeIdentity+"-ca")
	if ca != nil {
		facts.BootstrapComplete, facts.NodeIdentityCA = r.bootstrapped, ca.Data["ca-bundle.crt"]
	}
	return err
}
