package sdn

import (
	"errors"
	"net"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	networkv1 "github.com/openshift/api/network/v1"
	operv1 "github.com/openshift/api/operator/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cnoctl/cnoctl/render/internal/operand"
)

const cloudGroup = "cloud.network.openshift.io"

func resources() []string {
	return []string{"clusternetworks", "hostsubnets", "netnamespaces", "egressnetworkpolicies"}
}

func crds(platform configv1.PlatformType) []operand.Object {
	group, v1 := networkv1.GroupName, []string{"v1"}
	objects := []operand.Object{
		operand.CRD{Group: group, Kind: "ClusterNetwork", Plural: "clusternetworks", Versions: v1, ClusterScoped: true}.Object(),
		operand.CRD{Group: group, Kind: "HostSubnet", Plural: "hostsubnets", Versions: v1, ClusterScoped: true}.Object(),
		operand.CRD{Group: group, Kind: "NetNamespace", Plural: "netnamespaces", Versions: v1, ClusterScoped: true}.Object(),
		operand.CRD{Group: group, Kind: "EgressNetworkPolicy", Plural: "egressnetworkpolicies", Versions: v1}.Object(),
	}
	switch platform {
	case configv1.AWSPlatformType, configv1.AzurePlatformType, configv1.GCPPlatformType, configv1.OpenStackPlatformType:
		return append(objects, operand.CRD{
			Group: cloudGroup, Kind: "CloudPrivateIPConfig", Plural: "cloudprivateipconfigs", Versions: v1, ClusterScoped: true, Status: true,
		}.Object())
	default:
		return objects
	}
}

func kind(kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: networkv1.GroupVersion.String(), Kind: kind}
}

// clusterNetwork is the configuration that both programs read when they start.
func clusterNetwork(spec *operv1.NetworkSpec) (*networkv1.ClusterNetwork, error) {
	if len(spec.ClusterNetwork) == 0 || len(spec.ServiceNetwork) == 0 {
		return nil, errors.New("the spec needs a clusterNetwork and a serviceNetwork")
	}
	var pools []networkv1.ClusterNetworkEntry
	for _, entry := range spec.ClusterNetwork {
		_, cidr, err := net.ParseCIDR(entry.CIDR)
		if err != nil {
			return nil, err
		}
		_, bits := cidr.Mask.Size()
		pools = append(pools, networkv1.ClusterNetworkEntry{CIDR: entry.CIDR, HostSubnetLength: uint32(bits) - entry.HostPrefix})
	}
	sdn := spec.DefaultNetwork.OpenShiftSDNConfig
	return &networkv1.ClusterNetwork{
		TypeMeta:         kind("ClusterNetwork"),
		ObjectMeta:       metav1.ObjectMeta{Name: networkv1.ClusterNetworkDefault},
		PluginName:       "redhat/openshift-ovs-" + strings.ToLower(string(sdn.Mode)),
		ClusterNetworks:  pools,
		Network:          pools[0].CIDR,
		HostSubnetLength: pools[0].HostSubnetLength,
		ServiceNetwork:   spec.ServiceNetwork[0],
		VXLANPort:        sdn.VXLANPort,
		MTU:              sdn.MTU,
	}, nil
}

// netNamespaces keeps the platform working when each project is otherwise cut off from the rest.
func netNamespaces(mode operv1.SDNMode) (objects []operand.Object) {
	if mode != operv1.SDNModeMultitenant {
		return nil
	}
	join := func(id uint32, prefix string, projects ...string) {
		for _, project := range projects {
			name := prefix + project
			objects = append(objects, &networkv1.NetNamespace{TypeMeta: kind("NetNamespace"), ObjectMeta: metav1.ObjectMeta{Name: name}, NetName: name, NetID: id})
		}
	}
	const openToAll, controlPlane = 0, 1
	join(openToAll, "openshift-", "dns", "ingress", "monitoring", "user-workload-monitoring",
		"kube-apiserver", "kube-apiserver-operator", "operator-lifecycle-manager", "image-registry")
	join(controlPlane, "", "kube-system")
	join(controlPlane, "openshift-", "apiserver", "etcd", "etcd-operator", "authentication", "authentication-operator",
		"service-catalog-apiserver", "service-catalog-controller-manager", "template-service-broker", "ansible-service-broker")
	return objects
}
