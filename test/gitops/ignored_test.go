package gitops_test

import (
	"net/netip"
	"slices"
	"strings"
	"testing"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/specdiff"
	"github.com/cnoctl/cnoctl/internal/workflow/store/storetest"
	h "github.com/cnoctl/cnoctl/test/harness"
)

func TestTheRecipesIgnoreWhatEachCommandWrites(t *testing.T) {
	prefix := netip.MustParsePrefix
	subnets := []netip.Prefix{prefix("100.70.0.0/16"), prefix("fd70::/64")}
	ovn := storetest.Spec(1400, func(s *operv1.NetworkSpec) {
		s.DefaultNetwork.OVNKubernetesConfig.V4InternalSubnet, s.DefaultNetwork.OVNKubernetesConfig.V6InternalSubnet = "100.69.0.0/16", "fd69::/64"
	})
	sdn := storetest.Spec(1400, func(s *operv1.NetworkSpec) {
		s.DefaultNetwork = operv1.DefaultNetworkDefinition{
			Type: operv1.NetworkTypeOpenShiftSDN, OpenShiftSDNConfig: &operv1.OpenShiftSDNConfig{Mode: operv1.SDNModeNetworkPolicy},
		}
	})
	const clusterConfig = `{"apiVersion":"config.openshift.io/v1","kind":"Network","metadata":{"name":"cluster"}}`
	objects := h.Objects(t, operatorConfig("{}"), clusterConfig)
	for name, c := range map[string]struct {
		from *operv1.NetworkSpec
		edit control.Edit
	}{
		"mtu":        {ovn, control.SetPodMTU(1300)},
		"mtu of SDN": {sdn, control.SetPodMTU(1300)},
		"ipsec":      {ovn, control.EnableIPsec(operv1.IPsecModeFull)},
		"gateway":    {ovn, control.SetGatewayMode(true)},
		"subnets":    {ovn, control.SetInternalSubnets(subnets, subnets, subnets)},
		"dual stack": {ovn, control.AddFamily(prefix("fd01::/48"), 0, prefix("fd02::/112"))},
		"expansion":  {ovn, control.ExpandPool(prefix("10.128.0.0/13"))},
		"plugin":     {sdn, control.UseOVNKubernetes()},
	} {
		to := c.from.DeepCopy()
		h.Must(t, c.edit(to, 1400))
		ofOperator, err := specdiff.Changes(c.from, to)
		h.Must(t, err)
		ofCluster, err := specdiff.Changes(config.WithPools(nil, c.from), config.WithPools(nil, to))
		h.Must(t, err)
		if len(ofOperator) == 0 {
			t.Errorf("%s changes nothing", name)
		}
		for _, recipe := range []h.Recipe{h.ArgoCD(t), h.Flux(t)} {
			for i, changes := range [][]specdiff.Change{ofOperator, ofCluster} {
				for _, change := range changes {
					path := "/" + strings.ReplaceAll(change.Field, ".", "/") + "/"
					covers := func(pointer string) bool { return strings.HasPrefix(path, pointer+"/") }
					if !slices.ContainsFunc(recipe.Ignored(objects[i]), covers) {
						t.Errorf("%s: %s does not ignore %s in %s", name, recipe.Manager, change.Field, objects[i].GetAPIVersion())
					}
				}
			}
		}
	}
}
