package config_test

import (
	"testing"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/cnoctl/cnoctl/internal/config"
)

const (
	clusterPools = `"serviceNetwork":["172.30.0.0/16"],"clusterNetwork":[{"cidr":"10.128.0.0/14","hostPrefix":23}]`
	dualCluster  = `{"networkType":"Calico","serviceNetwork":["172.30.0.0/16","fd02::/112"],"clusterNetwork":[{"cidr":"10.128.0.0/14"},{"cidr":"fd01::/48"}]}`
)

func TestClusterConfigIsChecked(t *testing.T) {
	for _, c := range []struct {
		spec    string
		cluster config.Cluster
		want    []string
	}{
		{spec: "null", want: []string{"spec.serviceNetwork: empty", "spec.clusterNetwork: empty", "spec.networkType: empty"}},
		{spec: `{"networkType":"OVNKubernetes",` + clusterPools + `}`, cluster: config.Cluster{Platform: "AWS"}},
		{spec: `{"networkType":"OVNKubernetes","serviceNetwork":["10.0.0.0/8"],"clusterNetwork":[{"cidr":"10.128.0.0/14"}]}`,
			want: []string{"spec.clusterNetwork[0].hostPrefix: missing", "spec.clusterNetwork[0].cidr: overlaps"}},
		{spec: dualCluster},
		{spec: dualCluster, cluster: config.Cluster{Platform: "OpenStack"}},
		{spec: dualCluster, cluster: config.Cluster{Platform: "AWS", DualStackGate: true}},
		{dualCluster, config.Cluster{Platform: "AWS"}, one(`spec.serviceNetwork: "AWS"`)},
		{dualCluster, config.Cluster{Platform: "Nutanix", DualStackGate: true}, one(`spec.serviceNetwork: "Nutanix"`)},
	} {
		assertFaults(t, c.want, config.CheckClusterConfig(decode[*configv1.NetworkSpec](t, c.spec), c.cluster))
	}
}

func TestMergeOverwritesOnlyThePoolsAndTheType(t *testing.T) {
	cluster := decode[*configv1.NetworkSpec](t, `{"networkType":"OVNKubernetes",`+clusterPools+`}`)
	assertEqual(t, specOf(t, "managementState: Managed"), config.Merge(cluster, nil))
	operator := specOf(t, dual+"managementState: Unmanaged\ndefaultNetwork: {type: Calico, ovnKubernetesConfig: {mtu: 1300}}")
	before := operator.DeepCopy()
	assertEqual(t, specOf(t, ovn("mtu: 1300")+"managementState: Unmanaged"), config.Merge(cluster, operator))
	assertEqual(t, before, operator)
}

func TestClusterStatusKeepsWhatOthersWrote(t *testing.T) {
	const theirs = `"conditions":[{"type":"A"}],"networkType":"Other","clusterNetwork":[{"cidr":"10.0.0.0/8"}],"clusterNetworkMTU":1410`
	current := decode[configv1.NetworkStatus](t, `{"migration":{},`+theirs+`}`)
	for applied, want := range map[string]string{
		calico:           `{"serviceNetwork":["172.30.0.0/16"],` + theirs + `}`,
		sdn("mtu: 1450"): `{"conditions":[{"type":"A"}],"networkType":"OpenShiftSDN","clusterNetworkMTU":1450,` + clusterPools + `}`,
		ovn("mtu: 1400") + migrating("1400", "1300", "1500"): `{"conditions":[{"type":"A"}],"networkType":"OVNKubernetes","clusterNetworkMTU":1300,
			"migration":{"mtu":{"network":{"from":1400,"to":1300},"machine":{"to":1500}}},` + clusterPools + `}`,
	} {
		assertEqual(t, decode[configv1.NetworkStatus](t, want), config.ClusterStatus(specOf(t, applied), current))
	}
}
