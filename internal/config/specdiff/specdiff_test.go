package specdiff_test

import (
	"fmt"
	"strings"
	"testing"

	operv1 "github.com/openshift/api/operator/v1"
	"pgregory.net/rapid"

	"github.com/cnoctl/cnoctl/internal/config/configtest"
	"github.com/cnoctl/cnoctl/internal/config/specdiff"
	rt "github.com/cnoctl/cnoctl/internal/workflow/store/storetest"
)

func TestAPatchLeadsFromOneSpecToTheOther(t *testing.T) {
	configtest.Check(t, func(t *rapid.T) {
		from, to := configtest.Spec().Draw(t, "from"), configtest.Spec().Draw(t, "to")
		patch, err := specdiff.Patch(from, to)
		if err != nil {
			t.Fatal(err)
		}
		got, err := specdiff.Apply(from, patch)
		if err != nil {
			t.Fatal(err)
		}
		if left, err := specdiff.Patch(got, to); err != nil || left != nil {
			t.Fatalf("%s is left over: %v", left, err)
		}
	})
}

func TestChangesNameEachFieldOnce(t *testing.T) {
	hybrid := func(s *operv1.NetworkSpec) {
		s.DefaultNetwork.OVNKubernetesConfig.HybridOverlayConfig = &operv1.HybridOverlayConfig{}
	}
	viaHost := func(s *operv1.NetworkSpec) { s.DefaultNetwork.OVNKubernetesConfig.GatewayConfig.RoutingViaHost = true }
	timeout := func(s *operv1.NetworkSpec) {
		s.DefaultNetwork.OVNKubernetesConfig.EgressIPConfig.ReachabilityTotalTimeoutSeconds = new(uint32(5))
	}
	routing := func(s *operv1.NetworkSpec) { s.ExportNetworkFlows = &operv1.ExportNetworkFlows{} }
	for want, to := range map[string]*operv1.NetworkSpec{
		"": rt.Spec(1400),
		`mtu 1400>1354;spec.logLevel "Normal">"Debug";`:      rt.Spec(1354, rt.Debug),
		"gatewayConfig.routingViaHost >true;":                rt.Spec(1400, viaHost),
		"egressIPConfig.reachabilityTotalTimeoutSeconds >5;": rt.Spec(1400, timeout),
		"hybridOverlayConfig >{};":                           rt.Spec(1400, hybrid),
		"spec.exportNetworkFlows >{};":                       rt.Spec(1400, routing),
	} {
		changes, err := specdiff.Changes(rt.Spec(1400), to)
		rt.Must(t, err)
		got := ""
		for _, c := range changes {
			got += fmt.Sprintf("%s %s>%s;", strings.TrimPrefix(c.Field, "spec.defaultNetwork.ovnKubernetesConfig."), c.From, c.To)
		}
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAgreementIgnoresUnrelatedFields(t *testing.T) {
	from, to := rt.Spec(1400), rt.Spec(1354)
	if !specdiff.AgreeWhereChanged(rt.Spec(1354, rt.Debug), to, from, to) || specdiff.AgreeWhereChanged(from, to, from, to) {
		t.Error("agreement does not follow the MTU alone")
	}
}
