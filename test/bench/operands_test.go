package bench_test

import (
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
)

// timeUntilNodesAreWritten measures from an act to the operator's write of ovnkube-node, with every operand installed.
func timeUntilNodesAreWritten(b *testing.B, act func(w *h.World, round int)) {
	b.Cleanup(func() { h.Must(b, suite.StopServer()) })
	w := suite.New(b, h.Options{Full: true, Cluster: sandbox.Options{Masters: 3, Workers: 3}})
	for round := 0; b.Loop(); round++ {
		before := w.OVNNode()
		act(w, round)
		w.Eventually("ovnkube-node is written", func() bool {
			now := h.Find[appsv1.DaemonSet](w, before.Namespace, before.Name)
			return now != nil && (now.UID != before.UID || now.Generation > before.Generation)
		})
		b.StopTimer()
		w.AwaitPass()
		w.AwaitCondition("Progressing", "False")
		b.StartTimer()
	}
	reportSeconds(b)
}

func BenchmarkDeletedDaemonSetIsRestored(b *testing.B) {
	timeUntilNodesAreWritten(b, func(w *h.World, _ int) { h.Must(b, w.Client.Delete(b.Context(), w.OVNNode())) })
}

func BenchmarkConfigEditReachesOVNKubeNode(b *testing.B) {
	timeUntilNodesAreWritten(b, func(w *h.World, round int) {
		w.PatchOVN(fmt.Sprintf(`{"policyAuditConfig":{"rateLimit":%d}}`, 100+round))
	})
}
