package native

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/render"
)

const nodeIdentityConfig = "network-node-identity"

// sideConfigMaps reads the ConfigMaps through which administrators tune the operands, by name.
func (r *Renderer) sideConfigMaps(ctx context.Context) (map[string]map[string]string, error) {
	present := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMapList"}}
	if err := r.Cluster.Cached.List(ctx, present, client.InNamespace(names.Namespace)); err != nil {
		return nil, fmt.Errorf("listing ConfigMaps: %w", err)
	}
	side := map[string]map[string]string{}
	for i := range present.Items {
		name := present.Items[i].Name
		if !slices.Contains([]string{nodeIdentityConfig, "ovs-flows-config", "udp-aggregation-config", "ovn-kubernetes-config-overrides"}, name) {
			continue
		}
		cm, err := kube.Find[corev1.ConfigMap](ctx, r.Cluster.Live, names.Namespace, name)
		if err != nil {
			return nil, fmt.Errorf("reading ConfigMap %s: %w", name, err)
		}
		if cm != nil {
			side[name] = cm.Data
		}
	}
	return side, nil
}

// addIdentityFacts reads what the node identity webhook waits for, once its server is up.
func (r *Renderer) addIdentityFacts(ctx context.Context, facts *render.Facts) error {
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
