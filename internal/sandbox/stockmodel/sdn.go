package stockmodel

import (
	"fmt"

	networkv1 "github.com/openshift/api/network/v1"
	operv1 "github.com/openshift/api/operator/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

const sdnNamespace = "openshift-sdn"

func (r *rendering) renderSDN(spec *operv1.NetworkSpec, mtu, routable uint32) {
	sdn := spec.DefaultNetwork.OpenShiftSDNConfig
	network := &networkv1.ClusterNetwork{ObjectMeta: named("", "default"), ServiceNetwork: spec.ServiceNetwork[0], MTU: sdn.MTU, VXLANPort: sdn.VXLANPort}
	for _, entry := range spec.ClusterNetwork {
		network.ClusterNetworks = append(network.ClusterNetworks, networkv1.ClusterNetworkEntry{CIDR: entry.CIDR, HostSubnetLength: 32 - entry.HostPrefix})
	}
	// On a new cluster the first pass may fail, until the new kind is served.
	r.config = []operand{{Object: namespace(sdnNamespace)}, {Object: clusterNetworkCRD()}}
	if routable != 0 {
		override := fmt.Sprintf("mtu: %d\nroutable-mtu: %d\n", mtu, routable)
		r.config = append(r.config, operand{Object: configMap(sdnNamespace, "sdn-config-mtu-migration", "mtu.yaml", override)})
	}
	r.config = append(r.config, operand{Object: network},
		operand{Object: configMap(sdnNamespace, "sdn-config", "kube-proxy-config.yaml", "kind: KubeProxyConfiguration\n")})
	r.workloads = []operand{{Object: r.daemonSet(sdnNamespace, "sdn", nil)}}
}

func clusterNetworkCRD() *apiextensionsv1.CustomResourceDefinition {
	anything := &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}
	return &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: named("", "clusternetworks."+networkv1.GroupName),
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: networkv1.GroupName, Scope: apiextensionsv1.ClusterScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: "ClusterNetwork", Plural: "clusternetworks"},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{
				{Name: "v1", Served: true, Storage: true, Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: anything}},
			},
		},
	}
}
