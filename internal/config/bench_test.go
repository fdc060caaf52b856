package config_test

import (
	"fmt"
	"slices"
	"testing"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
)

func BenchmarkJudge(b *testing.B) {
	for _, size := range []struct{ pools, networks int }{{1, 0}, {100, 0}, {1000, 0}, {1, 100}, {1, 1000}} {
		spec := &operv1.NetworkSpec{ServiceNetwork: []string{"172.30.0.0/16"}}
		spec.DefaultNetwork.Type = operv1.NetworkTypeOVNKubernetes
		for i := range size.pools {
			spec.ClusterNetwork = append(spec.ClusterNetwork, operv1.ClusterNetworkEntry{CIDR: fmt.Sprintf("10.%d.%d.0/24", i/256, i%256), HostPrefix: 26})
		}
		for i := range size.networks {
			spec.AdditionalNetworks = append(spec.AdditionalNetworks, operv1.AdditionalNetworkDefinition{
				Type: operv1.NetworkTypeRaw, Name: fmt.Sprint("net-", i), RawCNIConfig: `{"cniVersion":"0.3.1","type":"bridge","ipam":{"type":"dhcp"}}`,
			})
		}
		applied := config.Defaulted(spec, nil, hosts1500())
		slices.Reverse(applied.ClusterNetwork) // so that the entries must be paired up
		b.Run(fmt.Sprintf("pools=%d/networks=%d", size.pools, size.networks), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if got := config.Judge(spec, applied, hosts1500()); got.Verdict != config.OK {
					b.Fatal(got.Errors)
				}
			}
		})
	}
}
