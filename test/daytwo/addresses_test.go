package daytwo_test

import (
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
)

const (
	addIPv6      = "migrate dual-stack --cluster-network fd01::/48 --service-network fd02::/112"
	ipFamilyMode = "networkoperator.openshift.io/ip-family-mode"
)

func TestAddressAndGatewayChangesRebootAsPromised(t *testing.T) {
	inBothModes(t, h.Options{},
		scenario{"gateway", localGateway}, scenario{"subnets", moveSubnets}, scenario{"expansion", expand},
		scenario{"dual-stack", dualStack}, scenario{"single-stack", singleStack}, scenario{"mixed", mixedFile})
}

func localGateway(w world) {
	w.change("migrate gateway --to local", "GatewayModeChange", 0)
	h.Contains(w.t, w.OVNConfig(), "mode=local")
	w.expectRolledOut()
}

func (w world) expectRolledOut() {
	w.t.Helper()
	node := w.OVNNode()
	h.Equal(w.t, "the generation that ovnkube-node runs", node.Status.ObservedGeneration, node.Generation)
	h.Equal(w.t, "updated pods", node.Status.UpdatedNumberScheduled, node.Status.DesiredNumberScheduled)
}

func moveSubnets(w world) {
	before := w.OVNNode().Generation
	w.change("migrate subnets --join 100.70.0.0/16 --transit 100.90.0.0/16 --masquerade 169.254.128.0/17", "SubnetChange", 0)
	ovn := w.appliedOVN()
	h.Equal(w.t, "subnets", []string{ovn.IPv4.InternalJoinSubnet, ovn.IPv4.InternalTransitSwitchSubnet, ovn.GatewayConfig.IPv4.InternalMasqueradeSubnet},
		[]string{"100.70.0.0/16", "100.90.0.0/16", "169.254.128.0/17"})
	h.Equal(w.t, "ovnkube-node restarted", w.OVNNode().Generation > before, true)
	w.expectRolledOut()
}

func expand(w world) {
	w.change("migrate cluster-network --to 10.128.0.0/13", "NetworkExpansion", 0)
	h.Equal(w.t, "the published pool", w.ClusterConfig().Status.ClusterNetwork[0].CIDR, "10.128.0.0/13")
	w.expectRolledOut()
	w.CnoctlReadOnly("migrate", "cluster-network", "--to", "10.128.0.0/14", "--yes").Expect(exitRefused)
}

func dualStack(w world) {
	w.change(addIPv6, "StackConversion", 1)
	w.expectStack("dual-stack", "172.30.0.0/16", "fd02::/112")
}

func singleStack(w world) {
	w.change("migrate single-stack", "StackConversion", 1)
	w.expectStack("single-stack", "172.30.0.0/16")
}

func (w world) expectStack(mode string, services ...string) {
	w.t.Helper()
	h.Equal(w.t, "the published service networks", w.ClusterConfig().Status.ServiceNetwork, services)
	h.Equal(w.t, "the families of ovnkube-node", w.OVNNode().Annotations[ipFamilyMode], mode)
	w.expectRolledOut()
}

func mixedFile(w world) {
	const file = `spec:
  clusterNetwork: [{cidr: 10.128.0.0/12, hostPrefix: 23}]
  defaultNetwork:
    ovnKubernetesConfig: {mtu: 1300, ipsecConfig: {mode: Full}, gatewayConfig: {routingViaHost: false}}
`
	apply := func() h.Result { return w.StartCnoctlWith(strings.NewReader(file), "apply", "-f", "-", "--yes").Wait() }
	expectReboots, workflows := w.countReboots(), len(w.Journal())

	apply().Expect(exitDone, "3 reboots per node", "Succeeded")

	expectReboots(3)
	w.expectEncryption(1300)
	h.Contains(w.t, w.OVNConfig(), "mode=shared", "10.128.0.0/12")
	apply().Expect(exitDone, "Nothing to do")
	h.Equal(w.t, "workflows", len(w.Journal()), workflows+1)
}

func TestADualStackEditThatWouldBeRefusedIsNeverWritten(t *testing.T) {
	inBothModes(t, h.Options{Cluster: sandbox.Options{Platform: configv1.AWSPlatformType}}, scenario{"on AWS", func(w world) {
		w.CnoctlReadOnly(strings.Fields(addIPv6+" --yes")...).Expect(exitRefused, "AWS")
		const file = `spec: {clusterNetwork: [{cidr: 10.128.0.0/14, hostPrefix: 23}, {cidr: "fd01::/48", hostPrefix: 64}], serviceNetwork: [172.30.0.0/16, "fd02::/112"]}`
		w.StartCnoctlWith(strings.NewReader(file), "apply", "-f", "-", "--yes").Wait().Expect(exitRefused, "AWS")
		h.Equal(w.t, "the cluster config's service networks", w.ClusterConfig().Spec.ServiceNetwork, []string{"172.30.0.0/16"})
		w.ExpectReboots(0)
	}})
}
