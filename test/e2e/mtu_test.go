package e2e_test

import (
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
)

const clusterConfigPath = "config.openshift.io/v1/networks/cluster"

func TestLoweringTheMTURebootsSixNodesInTwoSeparateRounds(t *testing.T) {
	w := suite.New(t, h.Options{Cluster: sandbox.Options{Masters: 3, Workers: 3}})
	templates, generation, writes := w.PodTemplates(), w.OVNNode().Generation, w.RecordWrites()

	w.Cnoctl(migrate(1354, "--yes")...).Expect(exitDone, "2 reboots per node (6 nodes)", "Succeeded")

	w.ExpectReboots(2)
	w.ExpectPodMTU(1354)
	expectSeparateRounds(t, w.Boots(), 6)
	for _, boot := range w.Boots()[:6] {
		h.Equal(t, boot.Node+" after its first reboot", boot.Pod, sandbox.MTU{Accepts: 1400, Sends: 1354})
	}
	expectOrder(t, writes(),
		namedWrite{"ovnkube-config with both MTUs", func(w h.Write) bool { return w.To("/ovnkube-config") && w.Has("routable-mtu") }},
		namedWrite{"status.migration", func(w h.Write) bool { return w.To(clusterConfigPath) && w.Has(`"migration":{`) }},
		namedWrite{"ovnkube-config with one MTU", func(w h.Write) bool { return w.To("/ovnkube-config") && !w.Has("routable-mtu") }},
		namedWrite{"the clearing of status.migration", func(w h.Write) bool { return w.To(clusterConfigPath) && w.Has(`"migration":null`) }},
	)
	h.Equal(t, "pod templates", w.PodTemplates(), templates)
	h.Equal(t, "the generation of ovnkube-node", w.OVNNode().Generation, generation)
	h.Equal(t, "the user's MTU", w.OperatorConfig().Spec.DefaultNetwork.OVNKubernetesConfig.MTU, new(uint32(1354)))
	w.CnoctlReadOnly(migrate(1354, "--yes")...).Expect(exitDone, "Nothing to do")
}

// expectSeparateRounds checks that no node began its second reboot before every node had finished its first.
func expectSeparateRounds(t *testing.T, boots []sandbox.Boot, nodes int) {
	t.Helper()
	if len(boots) != 2*nodes {
		t.Fatalf("%d reboots of %d nodes", len(boots), nodes)
	}
	seen := map[string]bool{}
	for _, first := range boots[:nodes] {
		if seen[first.Node] || first.Finish == 0 || first.Finish > boots[nodes].Start {
			t.Errorf("the rounds overlap at %s: %+v", first.Node, boots)
		}
		seen[first.Node] = true
	}
}

func TestABareMTUEditWaitsUntilCnoctlMigratesIt(t *testing.T) {
	w := suite.New(t, h.Options{})
	writes := w.RecordWrites()

	w.PatchOVN(`{"mtu":1354}`)

	h.Contains(t, w.AwaitCondition("WorkflowBlocked", "True").Message, "1400", "1354", "cnoctl")
	w.Consistently("the edit waits", func() bool { return w.Checkpoint().Phase == "Pending" })
	w.CnoctlReadOnly("status").Expect(exitDone, "1400", "1354", "cnoctl migrate mtu --to 1354")
	expectNothingApplied(t, writes())
	w.ExpectReboots(0)

	w.Cnoctl(migrate(1354, "--yes")...).Expect(exitDone)
	w.ExpectReboots(2)
	w.ExpectPodMTU(1354)
}

func TestAMigrationStartedByHandEndsOnlyOnItsTarget(t *testing.T) {
	w := suite.New(t, h.Options{Cluster: sandbox.Options{HostMTU: 9100, OperatorConfig: withMTU(1400)}})
	w.PatchOperatorConfig(migration(1400, 9000, 9100))
	w.AwaitWorkflow("MTUMigration", "Succeeded")
	w.ExpectReboots(1)

	writes := w.RecordWrites()
	for _, mtu := range []string{"1400", "8900"} {
		w.PatchOperatorConfig(`{"migration":null,"defaultNetwork":{"ovnKubernetesConfig":{"mtu":` + mtu + `}}}`)
		h.Contains(t, awaitRejection(w, mtu).Message, "unsafe", "9000")
	}
	expectNothingApplied(t, writes())
	w.PatchOVN(`{"mtu":1400}`)
	w.PatchOperatorConfig(migration(1400, 9000, 9100))
	w.AwaitWorkflow("Update", "Succeeded")

	writes = w.RecordWrites()
	w.Cnoctl(migrate(9000, "--yes")...).Expect(exitDone, "1 reboot per node")

	var edits []string
	for _, write := range writes() {
		if write.To("operator.openshift.io/v1/networks/cluster") {
			edits = append(edits, string(write.Body))
		}
	}
	h.Equal(t, "edits of the operator config", len(edits), 1)
	h.Contains(t, strings.Join(edits, ""), `"migration":null`, `"mtu":9000`)
	w.ExpectReboots(2)
	w.ExpectPodMTU(9000)
}

func TestRaisingTheMTUSurvivesAnExtraRebootBetweenTheRounds(t *testing.T) {
	w := suite.New(t, h.Options{Cluster: sandbox.Options{OperatorConfig: withMTU(1300)}})
	w.Hold(sandbox.HopOperator)
	cmd := w.StartCnoctl(migrate(1400, "--yes")...)
	w.AwaitHeld(1)
	w.StopOperator()
	w.Release(sandbox.HopOperator)
	w.AwaitRound(1)

	w.HoldNode("worker-0", sandbox.StageRebooting)
	w.Reboot("worker-0")
	w.Eventually("worker-0 goes down again", func() bool { return w.Reboots()["worker-0"] == 2 })
	w.StartOperator()
	w.AwaitHeld(1, "pool worker 1/2")
	h.Equal(t, "the migration is published", w.ClusterConfig().Status.Migration != nil, true)
	w.ReleaseNode("worker-0")

	cmd.Wait().Expect(exitDone)
	h.Equal(t, "the extra boot", w.Boots()[3].Pod, sandbox.MTU{Accepts: 1400, Sends: 1300})
	h.Equal(t, "reboots", w.Reboots(), map[string]int{"master-0": 2, "worker-0": 3, "worker-1": 2})
	w.ExpectPodMTU(1400)
}

func TestAnMTUTooSmallForIPv6IsRefused(t *testing.T) {
	w := suite.New(t, h.Options{Cluster: sandbox.Options{ClusterConfig: &configv1.NetworkSpec{
		NetworkType:    "OVNKubernetes",
		ClusterNetwork: []configv1.ClusterNetworkEntry{{CIDR: "10.128.0.0/14", HostPrefix: 23}, {CIDR: "fd01::/48", HostPrefix: 64}},
		ServiceNetwork: []string{"172.30.0.0/16", "fd02::/112"},
	}}})
	w.CnoctlReadOnly(migrate(1279, "--yes")...).Expect(exitRefused, "1280", "IPv6")
	w.CnoctlReadOnly(migrate(1280, "--dry-run")...).Expect(exitDone)
}

func TestAThirdPartyPluginsMTUAndIPsecAreLeftToIt(t *testing.T) {
	w := suite.New(t, h.Options{Cluster: sandbox.Options{ClusterConfig: &configv1.NetworkSpec{
		NetworkType:    "Cilium",
		ClusterNetwork: []configv1.ClusterNetworkEntry{{CIDR: "10.128.0.0/14", HostPrefix: 23}},
		ServiceNetwork: []string{"172.30.0.0/16"},
	}}})
	w.CnoctlReadOnly(migrate(1354, "--yes")...).Expect(exitRefused, "Cilium")
	w.CnoctlReadOnly("ipsec", "enable", "--yes").Expect(exitRefused, "Cilium")
}
