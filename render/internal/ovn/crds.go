package ovn

import (
	configv1 "github.com/openshift/api/config/v1"

	"github.com/cnoctl/cnoctl/render/internal/operand"
)

// crds returns the kinds that the enabled features watch; ovnkube exits without
// one. NetworkAttachmentDefinition and MultiNetworkPolicy come with their own operands.
func (n network) crds() []operand.Object {
	v1, v1alpha1, v1beta1 := []string{"v1"}, []string{"v1alpha1"}, []string{"v1beta1"}
	// A k8s.io group needs a link to the review that approved it.
	approved := map[string]string{"api-approved.kubernetes.io": "https://github.com/kubernetes-sigs/network-policy-api/pull/30"}
	crds := []operand.CRD{
		// ovnkube writes an EgressIP's status through the object itself.
		{Group: ovnGroup, Versions: v1, Kind: "EgressIP", Plural: "egressips", ShortNames: []string{"eip"}, ClusterScoped: true},
		{Group: ovnGroup, Versions: v1, Kind: "EgressFirewall", Plural: "egressfirewalls", Status: true},
		{Group: ovnGroup, Versions: v1, Kind: "EgressQoS", Plural: "egressqoses", Status: true},
		{Group: ovnGroup, Versions: v1, Kind: "EgressService", Plural: "egressservices", Status: true},
		{
			Group: ovnGroup, Versions: v1, Kind: "AdminPolicyBasedExternalRoute", Plural: "adminpolicybasedexternalroutes",
			ShortNames: []string{"apbexternalroute"}, ClusterScoped: true, Status: true,
		},
		{Group: ovnGroup, Versions: v1, Kind: "UserDefinedNetwork", Plural: "userdefinednetworks", Status: true},
		{Group: ovnGroup, Versions: v1, Kind: "ClusterUserDefinedNetwork", Plural: "clusteruserdefinednetworks", ClusterScoped: true, Status: true},
		{
			Group: policyGroup, Versions: v1alpha1, Kind: "AdminNetworkPolicy", Plural: "adminnetworkpolicies",
			ShortNames: []string{"anp"}, ClusterScoped: true, Status: true, Annotations: approved,
		},
		{
			Group: policyGroup, Versions: v1alpha1, Kind: "BaselineAdminNetworkPolicy", Plural: "baselineadminnetworkpolicies",
			ShortNames: []string{"banp"}, ClusterScoped: true, Status: true, Annotations: approved,
		},
		{Group: cniGroup, Versions: v1alpha1, Kind: "IPAMClaim", Plural: "ipamclaims", Status: true},
	}
	if n.advertisesRoutes() {
		crds = append(crds,
			operand.CRD{Group: ovnGroup, Versions: v1, Kind: "RouteAdvertisements", Plural: "routeadvertisements", ShortNames: []string{"ra"}, ClusterScoped: true, Status: true},
			operand.CRD{Group: frrGroup, Versions: v1beta1, Kind: "FRRConfiguration", Plural: "frrconfigurations", Status: true},
		)
	}
	switch n.Platform {
	case configv1.AWSPlatformType, configv1.AzurePlatformType, configv1.GCPPlatformType, configv1.OpenStackPlatformType:
		crds = append(crds, operand.CRD{Group: cloudGroup, Versions: v1, Kind: "CloudPrivateIPConfig", Plural: "cloudprivateipconfigs", ClusterScoped: true, Status: true})
	}
	objects := make([]operand.Object, len(crds))
	for i, crd := range crds {
		objects[i] = crd.Object()
	}
	return objects
}
