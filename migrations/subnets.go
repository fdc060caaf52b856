package migrations

import (
	"reflect"

	operv1 "github.com/openshift/api/operator/v1"
)

// SubnetChange moves the join, transit or masquerade subnet that OVN-Kubernetes uses within itself.
const SubnetChange Kind = "SubnetChange"

func moveInternalSubnets(r *route) error {
	subnets := func(ovn *operv1.OVNKubernetesConfig) []any {
		return []any{
			ovn.IPv4, ovn.IPv6, ovn.V4InternalSubnet, ovn.V6InternalSubnet,
			ovn.GatewayConfig.IPv4, ovn.GatewayConfig.IPv6,
		}
	}
	if from, to, both := r.ovnConfigs(); both && !reflect.DeepEqual(subnets(from), subnets(to)) {
		r.describe(SubnetChange, "move the internal subnets")
		r.warn("some traffic is lost while nodes differ on the internal subnets; " +
			"the new ones must not be in use on the hosts' networks")
	}
	return nil
}
