package e2e_test

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
)

func probeObjects(t *testing.T, w *h.World) int {
	var pods corev1.PodList
	var policies networkingv1.NetworkPolicyList
	h.Must(t, w.Client.List(t.Context(), &pods))
	h.Must(t, w.Client.List(t.Context(), &policies, client.HasLabels{"cnoctl.io/mtu-check"}))
	return len(pods.Items) + len(policies.Items)
}

func TestCheckMTUStandsBeforeAndAfterAMigration(t *testing.T) {
	w := suite.New(t, h.Options{ExpectViolation: true})
	w.CnoctlReadOnly(migrate(1300, "--dry-run")...).Expect(exitDone, "Hint: --check")
	w.CnoctlReadOnly(migrate(1300, "--dry-run", "--check")...).Expect(exitDone, "starts no probe pods")
	w.Cnoctl(migrate(8900, "--yes", "--check", "--host-mtu", "9000")...).Expect(exitRefused, "says 9000, but the probes measured 1500")

	w.CnoctlReadOnly(migrate(1300, "--yes", "--skip-proof", "all")...).Expect(2, "hosts, lasting-mtu, paths, mtu, ipsec")

	// A node's link shrinks after the first check. The workflow's own proof would block on that.
	w.HoldNode("worker-1", sandbox.StageBack)
	cmd := w.StartCnoctl(migrate(1300, "--yes", "--check", "--skip-proof", "mtu", "-o", "json")...)
	w.AwaitStage("worker-1", sandbox.StageBack)
	h.Must(t, w.SetLinkMTU("worker-1", 1399))
	w.ReleaseNode("worker-1")
	type report struct {
		OK, Simulated bool
		HostMTU       int
	}
	result := h.Decode[struct {
		Workflow struct{ Phase string }
		Checks   struct{ Before, After report }
	}](t, cmd.Wait().Expect(exitFailure, "from the probes on every node", "the MTU check after it failed").Stdout)
	h.Equal(t, "the workflow", result.Workflow.Phase, "Succeeded")
	h.Equal(t, "the checks", []report{result.Checks.Before, result.Checks.After}, []report{{true, true, 1500}, {false, true, 1399}})

	w.Cnoctl("check", "mtu").Expect(exitRefused, "HostTooSmall: node worker-1: br-ex has MTU 1399", "--to 1299", "no packet was sent")
	w.Cnoctl(migrate(1200, "--yes", "--check")...).Expect(exitRefused, "worker-1", "nothing was changed")
	w.ExpectReboots(2)
	h.Equal(t, "objects left", probeObjects(t, w), 0)
}

func TestCheckMTULeavesNothingBehind(t *testing.T) {
	// Here no kubelet answers.
	w := suite.New(t, h.Options{Cluster: sandbox.Options{PodsNeverStart: true}})
	killedRun := metav1.ObjectMeta{Namespace: h.Namespace, Name: "old", Labels: map[string]string{"cnoctl.io/mtu-check": "old"}}
	h.Must(t, w.Client.Create(t.Context(), &networkingv1.NetworkPolicy{ObjectMeta: killedRun}))
	w.Cnoctl("check", "mtu", "--node-timeout", "1ms", "--image", "mine").Expect(exitFailure, "no pod of image mine would run", "still Pending")
	h.Equal(t, "objects left after silence", probeObjects(t, w), 0)

	const policyAndTargets = 4
	first := w.StartCnoctl("check", "mtu")
	w.Eventually("the first check has its pods", func() bool { return probeObjects(t, w) == policyAndTargets })
	second := w.StartCnoctl("check", "mtu")
	first.Wait().Expect(exitFailure)
	w.Eventually("the second check has its pods", func() bool { return probeObjects(t, w) == policyAndTargets })
	second.Interrupt()
	second.Wait().Expect(exitFailure, "interrupted")
	h.Equal(t, "objects left after an interrupt", probeObjects(t, w), 0)
}

func TestCheckHostsGroupsLikeNodesAndFindsANarrowPort(t *testing.T) {
	bonded := sandbox.Options{Hosts: map[string]sandbox.Host{"worker": {Uplink: "bond0.10"}}}
	w := suite.New(t, h.Options{Cluster: bonded, ExpectViolation: true}) // the narrow port loses packets
	w.Cnoctl("check", "hosts").Expect(exitDone, "built br-ex over eth0", "built br-ex over bond0.10", "eno2", "passed")
	w.CnoctlReadOnly("check", "hosts", "--mtu", "0").Expect(2, "--mtu must be from")
	w.Cnoctl("check", "hosts", "--mtu", "9000").Expect(exitRefused, "HostTooSmall", "MTUWillNotLast")
	w.CnoctlReadOnly("check", "ipsec").Expect(exitRefused, "the IPsec mode is Disabled")

	h.Must(t, w.SetSwitchMTU("worker-1", 1499))
	report := h.Decode[struct {
		Findings []struct{ Cause, Message string }
	}](t, w.Cnoctl("check", "hosts", "--mtu", "1500", "-o", "json").Expect(exitRefused).Stdout)
	h.Equal(t, "the findings", fmt.Sprint(report.Findings),
		"[{PathTooSmall node worker-1: every path from the host carries at most 1499 bytes of the 1500 needed}]")

	var pods corev1.PodList
	h.Must(t, w.Client.List(t.Context(), &pods))
	h.Equal(t, "pods left", len(pods.Items), 0)
}
