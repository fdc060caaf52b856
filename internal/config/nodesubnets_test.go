package config_test

import (
	"fmt"
	"testing"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
)

func TestFreeNodeSubnetsAreCountedByFamily(t *testing.T) {
	type ranges = []operv1.ClusterNetworkEntry
	for want, c := range map[string]struct {
		plugin operv1.NetworkType
		ranges ranges
	}{
		"[{IPv4 512 506}]":                {"OpenShiftSDN", ranges{{CIDR: "10.128.0.0/14", HostPrefix: 23}}},
		"[{IPv4 8 2}]":                    {"OVNKubernetes", ranges{{CIDR: "10.0.0.0/22", HostPrefix: 24}, {CIDR: "10.1.0.0/22", HostPrefix: 24}}},
		"[{IPv4 4 0} {IPv6 65535 65529}]": {"OVNKubernetes", ranges{{CIDR: "fd01::/48", HostPrefix: 64}, {CIDR: "10.0.0.0/22", HostPrefix: 24}}},
		"[{IPv6 16776960 16776954}]":      {"OVNKubernetes", ranges{{CIDR: "fd00::/8", HostPrefix: 64}}},
		"[{IPv6 256 250}]":                {"OVNKubernetes", ranges{{CIDR: "fd01::/56", HostPrefix: 64}, {CIDR: "10.0.0.0/8"}, {CIDR: "x"}}},
		"[]":                              {"Calico", ranges{{CIDR: "10.128.0.0/14", HostPrefix: 23}}},
	} {
		spec := &operv1.NetworkSpec{ClusterNetwork: c.ranges, DefaultNetwork: operv1.DefaultNetworkDefinition{Type: c.plugin}}
		if got := fmt.Sprint(config.FreeNodeSubnets(spec, 6)); got != want {
			t.Errorf("%v gives %s, want %s", c.ranges, got, want)
		}
	}
}
