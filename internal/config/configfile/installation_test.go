package configfile_test

import (
	"strings"
	"testing"

	"github.com/cnoctl/cnoctl/internal/config"
)

const installHeader = "apiVersion: v1\nbaseDomain: example.com\n"

func TestTheInstallersDefaultsFillANewClusterOnly(t *testing.T) {
	want := read(t, installConfig).Judge(nil, hosts1500())
	for _, rest := range []string{"", "networking: {}", "networking: {networkType: OVNKubernetes}", "networking: {clusterNetworkMTU: 1400}"} {
		equal(t, want, read(t, installHeader+rest).Judge(nil, hosts1500()))
	}
	other := read(t, strings.Replace(operatorConfig, "172.30", "172.29", 1)).Judge(nil, hosts1500()).Spec
	equal(t, other, read(t, installHeader).Judge(other, hosts1500()).Spec)

	got := read(t, installHeader+"networking: {serviceNetwork: [10.129.0.0/16]}").Judge(nil, hosts1500())
	mentions(t, got.Errors, `networking.clusterNetwork[0].cidr: is not set, and the installer's default "10.128.0.0/14" overlaps`)
}

func TestAMachineNetworkOverlapsNothing(t *testing.T) {
	for networking, says := range map[string]string{
		"machineNetwork: [{cidr: 10.129.7.0/24}]":                    "(networking.clusterNetwork[0].cidr)",
		"machineNetwork: [{cidr: 172.16.0.0/12}]":                    "(networking.serviceNetwork[0])",
		"machineCIDR: 172.30.9.0/24":                                 "networking.machineCIDR: ",
		"machineNetwork: [{cidr: 100.64.3.0/24}]":                    "the join subnet (networking.ovnKubernetesConfig.ipv4.internalJoinSubnet)",
		"machineNetwork: [{cidr: 100.88.3.0/24}]":                    "internalTransitSwitchSubnet in a manifest of the operator config)",
		"machineNetwork: [{cidr: 10.1.0.0/16}, {cidr: 10.1.2.0/24}]": "(networking.machineNetwork[0].cidr)",
	} {
		for _, applied := range []*networkSpec{nil, running(t)} {
			got := read(t, installHeader+"networking:\n  "+networking).Judge(applied, hosts1500())
			equal(t, config.Invalid, got.Verdict)
			mentions(t, got.Errors, "overlaps", says, "(line 4)")
		}
	}
	const podsOnDefaultHosts = installHeader + "networking:\n  clusterNetwork: [{cidr: 10.0.0.0/14, hostPrefix: 23}]\n"
	mentions(t, read(t, podsOnDefaultHosts).Judge(nil, hosts1500()).Errors, "networking.machineNetwork: is not set, and the installer's default")
	for _, text := range []string{
		podsOnDefaultHosts + "  machineNetwork: [{cidr: 10.4.0.0/24}]",
		installHeader + "networking: {networkType: Calico, machineNetwork: [{cidr: 100.64.3.0/24}]}",
		installHeader + "networking: {machineNetwork: [{cidr: 100.64.3.0/24}], ovnKubernetesConfig: {ipv4: {internalJoinSubnet: 100.70.0.0/16}}}",
	} {
		equal(t, []config.Fault{}, read(t, text).Judge(nil, hosts1500()).Errors)
	}
}

func TestAHintNamesAKeyThatTheFileCanHave(t *testing.T) {
	for text, says := range map[string]string{
		strings.Replace(installConfig, "172.30", "100.64", 1):  "with networking.ovnKubernetesConfig.ipv4.internalJoinSubnet (line 6)",
		strings.Replace(installConfig, "172.30", "100.88", 1):  "internalTransitSwitchSubnet in a manifest of the operator config (line 6)",
		strings.Replace(clusterConfig, "172.30", "100.64", 1):  "internalJoinSubnet in the operator config (line 7)",
		strings.Replace(operatorConfig, "172.30", "100.64", 1): "with " + ovn + ".ipv4.internalJoinSubnet (line 7)",
	} {
		mentions(t, read(t, text).Judge(nil, hosts1500()).Errors, says)
	}
}
