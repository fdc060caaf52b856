package operands

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
)

const nodeIdentityConfig = "network-node-identity"

// overrideConfigMaps reads the ConfigMaps through which administrators tune the operands, by name.
func (r *FactReader) overrideConfigMaps(ctx context.Context) (map[string]map[string]string, error) {
	present := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMapList"}}
	if err := r.Cluster.Cached.List(ctx, present, client.InNamespace(names.Namespace)); err != nil {
		return nil, fmt.Errorf("listing ConfigMaps: %w", err)
	}
	known := []string{nodeIdentityConfig, "ovs-flows-config", "udp-aggregation-config", "ovn-kubernetes-config-overrides"}
	overrides := map[string]map[string]string{}
	for i := range present.Items {
		name := present.Items[i].Name
		if !slices.Contains(known, name) {
			continue
		}
		cm, err := kube.Find[corev1.ConfigMap](ctx, r.Cluster.Live, names.Namespace, name)
		if err != nil {
			return nil, fmt.Errorf("reading ConfigMap %s: %w", name, err)
		}
		if cm != nil {
			overrides[name] = cm.Data
		}
	}
	return overrides, nil
}
