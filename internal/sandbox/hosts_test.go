package sandbox_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	"github.com/cnoctl/cnoctl/internal/sandbox/sim"
)

func (w *world) ready(node string) bool { return sim.IsUp(get[corev1.Node](w, "", node)) }

func (w *world) pods() []corev1.Pod {
	var pods corev1.PodList
	must(w.t, w.Client.List(w.ctx, &pods))
	return pods.Items
}

func TestHostsDifferByPoolAndByNode(t *testing.T) {
	opts := small()
	opts.Hosts = map[string]sandbox.Host{"": {SwitchMTU: 9000}, "worker": {Uplink: "bond0.100"}, "worker-1": {Uplink: "ens3"}}
	w := inMemory(t, opts)
	must(t, w.AddNode(w.ctx, "late", sandbox.NodeOptions{}))
	w.settle()
	for node, want := range map[string]string{"master-0": "eth0", "worker-0": "bond0.100", "worker-1": "ens3", "late": "bond0.100"} {
		truth := w.Truths()[node]
		w.expect(truth.Network.Uplink().Name == want && truth.PortMTU == 9000, "%s has %+v", node, truth)
	}
}

func TestANodeWhereOVNCannotStartStopsItsPoolUntilItIsPutRight(t *testing.T) {
	w := inMemory(t, small())
	w.begin(8900, 9000)
	w.settle()
	w.expect(w.Truths()["worker-0"].Lasting == 1500, "the truth is %+v", w.Truths()["worker-0"])
	w.finish(8900)
	w.settle()
	w.expect(w.violated("cannot start on worker-0"), "violations: %q", w.Violations())
	w.expect(!w.ready("worker-0") && w.ready("worker-1") && w.Reboots()["worker-1"] == 1, "reboots: %v", w.Reboots())
	exit := get[corev1.Pod](w, ovnNamespace, "ovnkube-node-worker-0").Status.ContainerStatuses[0].LastTerminationState.Terminated
	const lastWords = "MTU (1500) of network interface br-ex is too small for specified overlay MTU (8958)"
	w.expect(strings.HasSuffix(exit.Message, lastWords), "the pod said %q", exit.Message)

	// Neither a reboot alone nor a new lease alone mends it.
	w.Reboot("worker-0")
	w.settle()
	w.SetDHCPMTU(9000)
	w.settle()
	w.expect(!w.ready("worker-0"), "worker-0 is Ready")

	w.Reboot("worker-0")
	w.Reboot("master-0")
	w.settle()
	w.expectMTUs(plain(9000), plain(8900))
	w.expect(w.ready("worker-0") && len(w.pods()) == 0, "worker-0 is NotReady, or these pods are left: %v", w.pods())
}

func TestOVNStartsOnceItsConfigurationFitsAgain(t *testing.T) {
	w := inMemory(t, small())
	w.configure(8900, 0)
	w.Reboot("worker-0")
	w.settle()
	w.expect(!w.ready("worker-0"), "worker-0 is Ready")
	w.configure(1400, 0)
	w.settle()
	w.expectMTUs(plain(1500), plain(1400))
	w.expect(w.ready("worker-0") && len(w.pods()) == 0, "worker-0 is NotReady, or these pods are left: %v", w.pods())
}

func TestANarrowSwitchPortLosesPacketsOnceTheRoutesAreUncapped(t *testing.T) {
	w := inMemory(t, small())
	must(t, w.SetSwitchMTU("worker-1", 1500))
	w.begin(8900, 9000)
	w.settle()
	w.expectNoViolation()
	w.SetDHCPMTU(9000)
	w.finish(8900)
	w.settle()
	w.expect(w.violated("the port of worker-1 carries 1500") && w.ready("worker-1"), "violations: %q", w.Violations())
}
