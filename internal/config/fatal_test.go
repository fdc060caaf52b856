package config_test

import (
	"strings"
	"testing"

	operv1 "github.com/openshift/api/operator/v1"
	"sigs.k8s.io/yaml"

	"github.com/cnoctl/cnoctl/internal/config"
)

func TestWhatIsFatalIsRefusedOnlyWhereItIsNew(t *testing.T) {
	const sound = `{clusterNetwork: [{cidr: 10.128.0.0/14, hostPrefix: 23}], serviceNetwork: [172.30.0.0/16],
defaultNetwork: {type: OVNKubernetes, ovnKubernetesConfig: {mtu: 1400}}}`
	ovn := func(settings string) string { return "{defaultNetwork: {ovnKubernetesConfig: " + settings + "}}" }
	withIPv6 := func(pool string) string {
		return "{clusterNetwork: [{cidr: 10.128.0.0/14, hostPrefix: 23}, " + pool + `], serviceNetwork: [172.30.0.0/16, "fd02::/112"]}`
	}
	specOf := func(layers ...string) *operv1.NetworkSpec {
		spec := &operv1.NetworkSpec{}
		for _, layer := range layers {
			if err := yaml.Unmarshal([]byte(layer), spec); err != nil {
				t.Fatal(err)
			}
		}
		return spec
	}
	for edit, want := range map[string]string{
		withIPv6(`{cidr: "fd01::/48", hostPrefix: 64}`):                                                              "",
		withIPv6(`{cidr: "fd01::/64", hostPrefix: 64}`):                                                              "to one node",
		withIPv6(`{cidr: "fd01::/48", hostPrefix: 56}`):                                                              "use 64",
		withIPv6(`{cidr: "fe80::/48", hostPrefix: 64}`):                                                              "link-local",
		"{clusterNetwork: [{cidr: 10.128.0.0/14, hostPrefix: 23}, {cidr: 10.0.0.0/14, hostPrefix: 24}]}":             "prefixes differ",
		ovn("{mtu: 1354, ipsecConfig: {mode: Full}}"):                                                                "",
		ovn("{genevePort: 6082, ipsecConfig: {mode: External}}"):                                                     "",
		ovn("{mtu: 1354, genevePort: 6082, ipsecConfig: {mode: Full}}"):                                              "in the clear",
		ovn("{ipv4: {internalJoinSubnet: 100.70.0.0/16}}"):                                                           "",
		ovn("{ipv4: {internalJoinSubnet: 100.88.0.0/16}}"):                                                           "default transit subnet",
		ovn("{ipv4: {internalJoinSubnet: 127.0.0.0/16}}"):                                                            "loopback",
		ovn("{ipv4: {internalTransitSwitchSubnet: 224.1.0.0/16}}"):                                                   "multicast",
		ovn("{gatewayConfig: {ipv4: {internalMasqueradeSubnet: 169.254.64.0/18}}}"):                                  "",
		ovn("{hybridOverlayConfig: {hybridClusterNetwork: [{cidr: 100.64.0.0/14, hostPrefix: 23}]}}"):                "default join subnet",
		"{defaultNetwork: {type: Calico}, migration: {mtu: {network: {from: 1400, to: 1300}, machine: {to: 1500}}}}": "MTU of Calico",
	} {
		spec := specOf(sound, edit)
		if verdict := config.Judge(spec, nil, config.Cluster{}).Verdict; verdict != config.OK {
			t.Errorf("%s: the verdict is %s", edit, verdict)
		}
		faults := config.NewlyFatal(spec, specOf(sound), config.Cluster{})
		if (len(faults) == 0) != (want == "") || want != "" && !strings.Contains(faults[0].Message, want) {
			t.Errorf("%s: got %q, want %q", edit, faults, want)
		}
		if faults := config.NewlyFatal(spec, spec, config.Cluster{}); len(faults) > 0 {
			t.Errorf("%s: it already stands, and gives %q", edit, faults)
		}
	}
}
