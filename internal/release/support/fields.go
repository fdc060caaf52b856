package support

import (
	"encoding/json"
	"fmt"
	"strings"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/migrations"
)

// arrival is a field of a Network object, and the first minor version whose CRD has it.
type arrival struct {
	field string
	minor uint
}

// arrivals come from the CRDs at the heads of the stock operator's release branches.
func arrivals() []arrival {
	const ovn = "spec.defaultNetwork.ovnKubernetesConfig"
	return []arrival{
		{"spec.migration.features", 12}, {ovn + ".egressIPConfig", 12}, {ovn + ".policyAuditConfig.maxLogFiles", 12},
		{ovn + ".v4InternalSubnet", 12}, {ovn + ".v6InternalSubnet", 12},
		{ovn + ".gatewayConfig.ipForwarding", 14}, {ovn + ".gatewayConfig.ipv4", 14}, {ovn + ".gatewayConfig.ipv6", 14},
		{ovn + ".ipv4", 14}, {ovn + ".ipv6", 14},
		{"spec.migration.mode", 15}, {ovn + ".ipsecConfig.mode", 15},
		{ovn + ".ipsecConfig.full", 16},
		{"spec.additionalRoutingCapabilities", 19}, {ovn + ".routeAdvertisements", 19},
	}
}

// clusterArrivals are those of the cluster config, from the API's types on the same branches. The operator config has none of them.
func clusterArrivals() []arrival { return []arrival{{"spec.networkDiagnostics", 16}} }

// MissingFields lists the fields that a merge patch of either object's spec sets, and that the release does not have.
func MissingFields(patch json.RawMessage, cluster Cluster) (faults []migrations.Fault) {
	minor, known := minorOf(cluster.Release)
	for _, later := range append(arrivals(), clusterArrivals()...) {
		if known && minor < later.minor && sets(patch, strings.Split(later.field, ".")[1:]) {
			faults = append(faults, migrations.Fault{Field: later.field, Message: fmt.Sprintf(
				"is not a field in OpenShift %s, whose API server would drop it; it needs 4.%d or later", cluster.Release, later.minor)})
		}
	}
	return faults
}

// sets is false of a null and of an empty block, which lose nothing by being dropped.
func sets(value json.RawMessage, keys []string) bool {
	for _, key := range keys {
		var block map[string]json.RawMessage
		if json.Unmarshal(value, &block) != nil || block[key] == nil {
			return false
		}
		value = block[key]
	}
	return string(value) != "null" && string(value) != "{}"
}

// MissingPlugin returns a fault if the release does not ship the plugin of a spec, which may be nil.
func MissingPlugin(spec *operv1.NetworkSpec, cluster Cluster) []migrations.Fault {
	if spec == nil || spec.DefaultNetwork.Type != operv1.NetworkTypeOpenShiftSDN || !(limit{from: firstWithoutSDN}).appliesTo(cluster) {
		return nil
	}
	return []migrations.Fault{{Field: "spec.defaultNetwork.type", Message: fmt.Sprintf(
		"is OpenShiftSDN, which OpenShift %s does not have; the last release with it is 4.%d", cluster.Release, firstWithoutSDN-1)}}
}
