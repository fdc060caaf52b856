package daytwo_test

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
)

func TestOpenShiftSDNGivesWayOnceEveryNodeIsRebootedByHand(t *testing.T) {
	inBothModes(t, onOpenShiftSDN(), scenario{"offline", leaveOpenShiftSDN})
}

func onOpenShiftSDN() h.Options {
	sdn := sandbox.DefaultClusterConfig()
	sdn.NetworkType = "OpenShiftSDN"
	// The cluster is down from the switch until the last reboot, as the plan warns.
	return h.Options{Cluster: sandbox.Options{Version: "4.16.0", ClusterConfig: sdn}, ExpectViolation: true}
}

func leaveOpenShiftSDN(w world) {
	w.awaitRest()
	expectReboots := w.countReboots()
	cmd := w.StartCnoctl("migrate", "ovn-kubernetes", "--yes")
	w.awaitMessage(cmd, "reboot 3 of 3 nodes")
	expectReboots(1)
	w.Cnoctl("abort", "--yes").Expect(exitRefused, "point of no return", "reboot every node")

	w.Reboot("master-0")
	w.Reboot("worker-0")
	w.awaitMessage(cmd, "reboot 1 of 3 nodes, such as worker-1")
	w.Reboot("worker-1")

	cmd.Wait().Expect(exitDone, "2 reboots per node", "the cluster is down", "client certificate", "Succeeded")
	expectReboots(2)
	w.ExpectPodMTU(1400)
	h.Equal(w.t, "the published type", w.ClusterConfig().Status.NetworkType, "OVNKubernetes")
	h.Equal(w.t, "DaemonSet sdn", h.Find[appsv1.DaemonSet](w.World, "openshift-sdn", "sdn"), nil)
	h.Equal(w.t, "the noted boot IDs", h.Find[corev1.ConfigMap](w.World, h.Namespace, names.BootsConfigMap), nil)
	w.expectNoIPsec()
}

func (w world) expectNoIPsec() {
	w.t.Helper()
	// Before 4.15 the block has no mode, and its mere presence turns IPsec on.
	if ipsec := w.appliedOVN().IPsecConfig; ipsec != nil {
		h.Equal(w.t, "the IPsec mode", ipsec.Mode, "Disabled")
	}
	h.Equal(w.t, "encrypting", w.Encrypting(), false)
	for _, name := range []string{"ovn-ipsec-host", "ovn-ipsec-containerized"} {
		h.Equal(w.t, "DaemonSet "+name, h.Find[appsv1.DaemonSet](w.World, h.OVNNamespace, name), nil)
	}
}
