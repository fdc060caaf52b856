package stock_test

import (
	"strings"
	"testing"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
)

// 4.14 has no IPsec modes, 4.16 has them but no status subresource, and 4.18 has both.
func TestTheMainCommandsOnOlderReleases(t *testing.T) {
	for version, ipsec := range map[string]func(world){
		"4.14": expectIPsecRefused, "4.16": switchIPsecOnAndOff, "4.18": switchIPsecOnAndOff,
	} {
		t.Run(version, func(t *testing.T) {
			w := onModel(t, sandbox.Options{Version: version})
			lowerMTU(w)
			h.Equal(t, "the published phase", w.Condition("WorkflowComplete").Reason, "Succeeded")
			ipsec(w)
			forceGenevePort(w)
		})
	}
}

func expectIPsecRefused(w world) {
	w.CnoctlReadOnly("ipsec", "enable", "--yes").Expect(exitRefused, "4.15")
	w.expectNoIPsecConfig()
}

// expectNoIPsecConfig is for a release on which even an empty block turns encryption on.
func (w world) expectNoIPsecConfig() {
	h.Equal(w.t, "ipsecConfig", w.OperatorConfig().Spec.DefaultNetwork.OVNKubernetesConfig.IPsecConfig, nil)
	h.Equal(w.t, "an IPsec daemon runs", w.hasDaemonSet("ovn-ipsec-host") || w.hasDaemonSet("ovn-ipsec-containerized"), false)
}

func TestLeavingOpenShiftSDNOnARelease414LeavesIPsecOff(t *testing.T) {
	sdn := sandbox.DefaultClusterConfig()
	sdn.NetworkType = "OpenShiftSDN"
	// The cluster is down from the switch until the last reboot, as the plan warns.
	w := onModelWith(t, h.Options{Cluster: sandbox.Options{Version: "4.14", ClusterConfig: sdn}, ExpectViolation: true})

	cmd := w.StartCnoctl("migrate", "ovn-kubernetes", "--yes")
	w.Eventually("cnoctl asks for the reboots", func() bool {
		return cmd.Ended() || strings.Contains(w.Checkpoint().Message, "reboot 2 of 2 nodes")
	})
	w.Reboot("master-0")
	w.Reboot("worker-0")

	cmd.Wait().Expect(exitDone, "Succeeded")
	w.expectNoIPsecConfig()
	w.ExpectPodMTU(1400)
	w.ExpectReboots(2)
}
