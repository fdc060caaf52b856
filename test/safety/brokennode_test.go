package safety_test

import (
	"strings"
	"testing"

	"github.com/cnoctl/cnoctl/internal/sandbox"
)

// expectPodNetworkDown checks that the condition names the cause, the nodes and the way out.
func (w *world) expectPodNetworkDown(way string) {
	w.t.Helper()
	shown := w.condition("WorkflowBlocked")
	w.expect(shown.Reason == "PodNetworkDown", "the condition is %+v", shown)
	for _, words := range []string{"master-0, worker-0 came back", "br-ex is too small", way} {
		w.expect(strings.Contains(shown.Message, words), "%q is missing from %q", words, shown.Message)
	}
}

func TestANodeThatLosesItsMTUInTheLastStepIsMendedByHand(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		w := installed(t, m, sandbox.Options{})
		w.observer.outage, w.observer.disturbed = true, true
		w.cnoctl(change(jumboFrames("")))
		w.SetDHCPMTU(9000)
		w.stopAt("2 WaitingForMachines", resumeAt(2))
		w.SetDHCPMTU(1500)
		w.rest()
		w.expectPodNetworkDown("802-3-ethernet.mtu")

		for node := range w.Truths() {
			must(t, w.ChangeHost(node, func(h *sandbox.Host) { h.ProfileMTU["eth0"] = 9000 }))
		}
		w.Reboot("master-0")
		w.Reboot("worker-0")
		w.rest()
		w.expectHostsAt("Succeeded", 9000)
	})
}

func TestANodeThatCannotTakeTheMTUInTheFirstStepIsMendedByAnAbort(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		// The migration's script stops at a VLAN's parent that refuses the MTU, and so never raises br-ex.
		w := installed(t, m, sandbox.Options{Hosts: sandbox.EveryHost(sandbox.Host{Uplink: "eth0.10"})})
		w.observer.outage, w.observer.disturbed = true, true
		w.stopAt("1 WaitingForMachines", change(hostsTo(9000, "eth0.10 eth0")))
		for node := range w.Truths() {
			must(t, w.SetLinkMTU(node, 1500))
		}
		w.rest()
		w.expectPodNetworkDown("cnoctl abort")

		w.cnoctl(abort)
		w.expectHostsAt("Aborted", 1500)
	})
}
