package config_test

import (
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/specdiff"
)

func TestAValidSpecThatCollidesWithItsSurroundingsGetsAWarning(t *testing.T) {
	const (
		plain  = `{"clusterNetwork":[{"cidr":"10.128.0.0/14","hostPrefix":23}],"serviceNetwork":["172.30.0.0/16"],"defaultNetwork":{"type":"OVNKubernetes"}}`
		hybrid = `"hybridOverlayConfig":{"hybridClusterNetwork":[{"cidr":"10.136.0.0/14","hostPrefix":23}]`
		v6Pods = `{"clusterNetwork":[{"cidr":"fd01::/48","hostPrefix":64}],`
	)
	inOVN := func(settings string) string { return `{"defaultNetwork":{"ovnKubernetesConfig":{` + settings + `}}}` }
	masquerade := func(cidr string) string {
		return inOVN(`"gatewayConfig":{"ipv4":{"internalMasqueradeSubnet":"` + cidr + `"}}`)
	}
	raw := func(cni string) string {
		return `{"additionalNetworks":[{"name":"a","type":"Raw","rawCNIConfig":"` + strings.ReplaceAll(cni, `"`, `\"`) + `"}]}`
	}
	for _, c := range []struct {
		platform    configv1.PlatformType
		patch, says string
	}{
		{"AWS", masquerade("169.254.128.0/17"), "metadata service"},
		{"GCP", masquerade("169.254.169.0/24"), "metadata service"},
		{"AWS", masquerade("169.254.169.0/29"), ""},
		{"BareMetal", masquerade("169.254.128.0/17"), ""},
		{"AlibabaCloud", `{"serviceNetwork":["100.100.0.0/16"]}`, "metadata service"},
		{"VSphere", inOVN(hybrid + `}`), "4789"},
		{"VSphere", inOVN(hybrid + `,"hybridOverlayVXLANPort":4789}`), "4789"},
		{"VSphere", inOVN(hybrid + `,"hybridOverlayVXLANPort":4800}`), ""},
		{"AWS", inOVN(hybrid + `}`), ""},
		{"None", v6Pods + `"serviceNetwork":["fd03::/107"]}`, "/112 is usual"},
		{"None", v6Pods + `"serviceNetwork":["fd03::/108"]}`, ""},
		{"None", `{"serviceNetwork":["172.0.0.0/11"]}`, "/16 is usual"},
		{"None", `{"serviceNetwork":["172.16.0.0/12"]}`, ""},
		{"None", raw(`{"ipam":{"type":"dhcp"}}`), `no "type"`},
		{"None", raw(`{"plugins":[{"type":"bridge"},{}]}`), `no "type"`},
		{"None", raw(`{"plugins":[{"type":"bridge"}]}`), ""},
	} {
		spec, err := specdiff.Apply(decode[*operv1.NetworkSpec](t, plain), []byte(c.patch))
		if err != nil {
			t.Fatal(err)
		}
		got := config.Judge(spec, nil, config.Cluster{Platform: c.platform, HostMTU: 1500})
		warned := len(got.Warnings) == 1 && strings.Contains(got.Warnings[0].Message, c.says)
		if got.Verdict != config.OK || warned != (c.says != "") {
			t.Errorf("%s on %s: %s, %v, %v; want ok and the warning %q", c.patch, c.platform, got.Verdict, got.Errors, got.Warnings, c.says)
		}
	}
}
