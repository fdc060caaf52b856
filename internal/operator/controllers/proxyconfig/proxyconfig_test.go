package proxyconfig

import (
	"errors"
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/cnoctl/cnoctl/internal/operator/controllers"
	st "github.com/cnoctl/cnoctl/internal/operator/controllers/controllertest"
)

const proxyURL = "http://user:secret@proxy.invalid:3128"

func bench(t *testing.T, spec configv1.ProxySpec, platform *configv1.PlatformStatus, services ...string) *st.Bench {
	name := st.Meta("", "cluster")
	return st.New(t,
		&configv1.Proxy{ObjectMeta: name, Spec: spec, Status: configv1.ProxyStatus{NoProxy: "before"}},
		&configv1.Infrastructure{ObjectMeta: name, Status: configv1.InfrastructureStatus{APIServerInternalURL: "https://api-int.invalid:6443", PlatformStatus: platform}},
		&configv1.Network{ObjectMeta: name, Status: configv1.NetworkStatus{ServiceNetwork: services, ClusterNetwork: []configv1.ClusterNetworkEntry{{CIDR: "10.128.0.0/14"}}}},
		st.ConfigMap(installNamespace, installConfigMap, "install-config", "networking:\r\n  machineNetwork:\r\n  - cidr: 10.0.0.0/16\r\n  - cidr: 0.0.0.0/0\r\n"))
}

func TestTheStatusAddsWhatMustBypassTheProxy(t *testing.T) {
	const own = "10.0.0.0/16,10.128.0.0/14,127.0.0.1,"
	for _, c := range []struct {
		spec     configv1.ProxySpec
		platform *configv1.PlatformStatus
		want     string
	}{
		{configv1.ProxySpec{}, nil, ""},
		{configv1.ProxySpec{HTTPProxy: proxyURL, NoProxy: "*"}, nil, "*"},
		{configv1.ProxySpec{HTTPSProxy: proxyURL, NoProxy: "localhost, .corp"}, nil, " .corp,.cluster.local,.svc," + own + "172.30.0.0/16,api-int.invalid,localhost"},
		{
			configv1.ProxySpec{HTTPProxy: proxyURL}, &configv1.PlatformStatus{Type: "AWS", AWS: &configv1.AWSPlatformStatus{Region: "eu-west-1"}},
			".cluster.local,.eu-west-1.compute.internal,.svc," + own + "169.254.169.254,172.30.0.0/16,api-int.invalid,localhost",
		},
	} {
		b := bench(t, c.spec, c.platform, "172.30.0.0/16")
		b.Settle(Controller(b))
		want := configv1.ProxyStatus{HTTPProxy: c.spec.HTTPProxy, HTTPSProxy: c.spec.HTTPSProxy, NoProxy: c.want}
		if got := st.Get[configv1.Proxy](b, "", "cluster").Status; got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestTheStatusWaitsForTheNetworks(t *testing.T) {
	if b := bench(t, configv1.ProxySpec{HTTPProxy: proxyURL}, nil); b.Settle(Controller(b)) != 0 {
		t.Error("a status was written")
	}
}

func TestAFaultySpecIsNamedAndChangesNothing(t *testing.T) {
	for words, spec := range map[string]configv1.ProxySpec{
		"without httpProxy": {NoProxy: "a"},
		"spec.httpProxy":    {HTTPProxy: "https://user:secret@proxy.invalid"},
		"spec.httpsProxy":   {HTTPSProxy: "http://user:secret@proxy.invalid:70000"},
		`"*.corp"`:          {HTTPProxy: proxyURL, NoProxy: "a,*.corp"},
		"does not exist":    {HTTPProxy: proxyURL, TrustedCA: configv1.ConfigMapNameReference{Name: "missing"}},
	} {
		b := bench(t, spec, nil, "172.30.0.0/16")
		_, err := Controller(b).Sync(t.Context())
		if fault, is := errors.AsType[*controllers.Fault](err); !is || !strings.Contains(fault.Message, words) || strings.Contains(fault.Message, "secret") || b.Writes > 0 {
			t.Errorf("got %v and %d writes, want %s", err, b.Writes, words)
		}
	}
}
