package access

import "strings"

// The CRDs that earlier releases created with no schema.
const (
	addonCRDs   = "network-attachment-definitions.k8s.cni.cncf.io nodenetworkconfigurationpolicies.nmstate.io"
	networkCRDs = `
		egressips.k8s.ovn.org egressfirewalls.k8s.ovn.org egressqoses.k8s.ovn.org egressservices.k8s.ovn.org
		adminpolicybasedexternalroutes.k8s.ovn.org routeadvertisements.k8s.ovn.org
		userdefinednetworks.k8s.ovn.org clusteruserdefinednetworks.k8s.ovn.org
		adminnetworkpolicies.policy.networking.k8s.io baselineadminnetworkpolicies.policy.networking.k8s.io
		ipamclaims.k8s.cni.cncf.io multi-networkpolicies.k8s.cni.cncf.io
		frrconfigurations.frrk8s.metallb.io cloudprivateipconfigs.cloud.network.openshift.io
		clusternetworks.network.openshift.io hostsubnets.network.openshift.io
		netnamespaces.network.openshift.io egressnetworkpolicies.network.openshift.io
		ippools.whereabouts.cni.cncf.io overlappingrangeipreservations.whereabouts.cni.cncf.io nodeslicepools.whereabouts.cni.cncf.io
		operatorpkis.network.operator.openshift.io podnetworkconnectivitychecks.controlplane.operator.openshift.io`
)

// schemaRules cover giving these CRDs, and no others, a schema once their objects have been read, and tried in a dry run.
func schemaRules(crds string) []Rule {
	var patches, lists []Rule
	for name := range strings.FieldsSeq(crds) {
		resource, group, _ := strings.Cut(name, ".")
		patches = append(patches, Rule{Verbs: verbs("patch"), Group: "apiextensions.k8s.io", Resource: "customresourcedefinitions", Name: name})
		lists = append(lists, on("list create", group, resource)...)
	}
	return append(patches, lists...)
}
