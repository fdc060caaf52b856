package support

import (
	"encoding/json"
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/specdiff"
	"github.com/cnoctl/cnoctl/migrations"
)

const (
	installed = `{"clusterNetwork":[{"cidr":"10.128.0.0/14","hostPrefix":23}],"serviceNetwork":["172.30.0.0/16"],
		"defaultNetwork":{"type":"OVNKubernetes","ovnKubernetesConfig":{"mtu":1400}}}`
	expanded  = `{"clusterNetwork":[{"cidr":"10.128.0.0/13","hostPrefix":23}]}`
	dualStack = `{"clusterNetwork":[{"cidr":"10.128.0.0/14","hostPrefix":23},{"cidr":"fd01::/48","hostPrefix":64}],
		"serviceNetwork":["172.30.0.0/16","fd02::/112"]}`
	lowerCaseOVN = `{"defaultNetwork":{"type":"ovnkubernetes"}}`
	onSDN        = `{"defaultNetwork":{"type":"OpenShiftSDN","ovnKubernetesConfig":null,"openshiftSDNConfig":{"mtu":1450}}}`
)

func ovn(fields string) string { return `{"defaultNetwork":{"ovnKubernetesConfig":{` + fields + `}}}` }

func patched(t *testing.T, patch string) *operv1.NetworkSpec {
	t.Helper()
	spec, err := specdiff.Apply(nil, json.RawMessage(installed))
	if err == nil {
		spec, err = specdiff.Apply(spec, json.RawMessage(patch))
	}
	if err != nil {
		t.Fatal(err)
	}
	return spec
}

// request is a change from one patch of the installed spec to another.
type request struct {
	from, to string
	force    bool
}

func (r request) plan(t *testing.T, cluster Cluster) (migrations.Plan, error) {
	t.Helper()
	return migrations.For(migrations.Request{
		Applied: config.Recorded(patched(t, r.from)), Desired: patched(t, r.to), Force: r.force,
		Facts: migrations.Facts{
			HostMTU: migrations.HostMTU{Value: 1500}, Platform: configv1.NonePlatformType, NoMachineConfigOperator: cluster.Hosted,
		},
	})
}

func TestAClusterIsRefusedWhatItCannotDo(t *testing.T) {
	var (
		lower      = request{to: ovn(`"mtu":1354`)}
		external   = request{to: ovn(`"ipsecConfig":{"mode":"External"}`)}
		join       = request{from: ovn(`"v4InternalSubnet":"100.68.0.0/16"`), to: ovn(`"ipv4":{"internalJoinSubnet":"100.70.0.0/16"}`)}
		masquerade = request{to: ovn(`"gatewayConfig":{"ipv4":{"internalMasqueradeSubnet":"169.254.0.0/17"}}`)}
		vSphere    = configv1.VSpherePlatformType
	)
	for name, c := range map[string]struct {
		request request
		cluster Cluster
		want    string
	}{
		"anything on 4.10":            {lower, Cluster{Release: "4.10.67"}, "older than 4.11"},
		"the MTU on 4.11":             {lower, Cluster{Release: "4.11.0"}, ""},
		"expansion on 4.12":           {request{to: expanded}, Cluster{Release: "4.12.9"}, "cannot expand the cluster network; this change needs 4.13"},
		"a forced expansion on 4.12":  {request{to: expanded, force: true}, Cluster{Release: "4.12.9"}, ""},
		"expansion on 4.13":           {request{to: expanded}, Cluster{Release: "4.13.0"}, ""},
		"IPsec on OKD 4.14":           {external, Cluster{Release: "4.14.0-0.okd-2024-01-26-175629"}, "no ipsecConfig.mode"},
		"IPsec on a candidate":        {external, Cluster{Release: "4.15.0-rc.1"}, ""},
		"IPsec on the next major":     {external, Cluster{Release: "5.0.0"}, ""},
		"IPsec on a snapshot":         {external, Cluster{Release: "0.0.1-snapshot"}, ""},
		"IPsec on no release":         {external, Cluster{}, ""},
		"IPsec under our operator":    {external, Cluster{Release: "4.14.0", Native: true}, ""},
		"join on 4.13":                {join, Cluster{Release: "4.13.5"}, "needs 4.14"},
		"join on 4.14":                {join, Cluster{Release: "4.14.40"}, ""},
		"masquerade on 4.16":          {masquerade, Cluster{Release: "4.16.1"}, "needs 4.17"},
		"masquerade on 4.17":          {masquerade, Cluster{Release: "4.17.0"}, ""},
		"dual stack, vSphere, 4.11":   {request{to: dualStack}, Cluster{Release: "4.11.0", Platform: vSphere}, "no dual stack on vSphere"},
		"dual stack, vSphere, 4.12":   {request{to: dualStack}, Cluster{Release: "4.12.0", Platform: vSphere}, ""},
		"dual stack, vSphere, 4.13":   {request{to: dualStack}, Cluster{Release: "4.13.0", Platform: vSphere}, "needs 4.14"},
		"the same under our operator": {request{to: dualStack}, Cluster{Release: "4.13.0", Platform: vSphere, Native: true}, "needs 4.14"},
		"dual stack on 4.13":          {request{to: dualStack}, Cluster{Release: "4.13.0"}, ""},
		"dual stack, hosted":          {request{to: dualStack}, Cluster{Release: "4.18.0", Hosted: true}, "HostedCluster"},
		"single stack, hosted":        {request{from: dualStack}, Cluster{Release: "4.16.0", Hosted: true}, "HostedCluster"},
		"a forced expansion, hosted":  {request{to: expanded, force: true}, Cluster{Hosted: true}, "HostedCluster"},
		"masquerade, hosted":          {masquerade, Cluster{Release: "4.18.0", Hosted: true}, ""},
		"leaving SDN on 4.16":         {request{from: onSDN}, Cluster{Release: "4.16.0"}, ""},
		"leaving SDN on 4.17":         {request{from: onSDN}, Cluster{Release: "4.17.0"}, "has no OpenShiftSDN"},
		"the same, in lower case":     {request{from: strings.Replace(onSDN, "OpenShiftSDN", "openshiftsdn", 1), to: lowerCaseOVN}, Cluster{Release: "4.17.0"}, "has no OpenShiftSDN"},
		"join, in lower case":         {request{from: lowerCaseOVN, to: strings.Replace(join.to, "{\"ovn", `{"type":"OVNKUBERNETES","ovn`, 1)}, Cluster{Release: "4.13.5"}, "needs 4.14"},
		"leaving SDN with subnets":    {request{from: onSDN, to: ovn(`"v4InternalSubnet":"100.68.0.0/16"`)}, Cluster{Release: "4.12.0"}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			plan, err := c.request.plan(t, c.cluster)
			if err != nil || plan.Len() == 0 {
				t.Fatalf("no plan: %v", err)
			}
			got := ""
			if refusal := Check(plan, c.cluster); refusal != nil {
				got = refusal.Reason
			}
			if !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestOnlyAReleaseNewerThanTheTableIsWarnedOf(t *testing.T) {
	for release, want := range map[string]bool{
		"4.11.0": false, "4.22.9": false, "4.23.0-ec.1": true, "5.0.0": true, "0.0.1-snapshot": false, "": false,
	} {
		if got := Warning(Cluster{Release: release}); (got != "") != want {
			t.Errorf("%q: got %q", release, got)
		}
	}
}
