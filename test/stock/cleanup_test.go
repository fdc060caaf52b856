package stock_test

import (
	"slices"
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
)

// traces looks in every place where cnoctl can leave something.
func (w world) traces() (found []string) {
	mentions := func(value any) bool {
		text := strings.ToLower(w.JSON(value))
		return strings.Contains(text, "workflow") || strings.Contains(text, "cnoctl")
	}
	operator, applied := w.OperatorConfig(), w.AppliedConfigMap()
	for place, present := range map[string]bool{
		"applied-cluster": mentions(applied.Data) || mentions(applied.Annotations),
		"ClusterOperator": mentions(h.Get[configv1.ClusterOperator](w.World, "", "network").Status),
		"events":          mentions(w.Events()),
		"journal":         h.Find[corev1.ConfigMap](w.World, h.Namespace, h.JournalName) != nil,
		"lease":           h.Find[coordinationv1.Lease](w.World, h.Namespace, runnerLease) != nil,
		"operator config": mentions(operator.Spec) || mentions(operator.Status) || mentions(operator.Annotations),
	} {
		if present {
			found = append(found, place)
		}
	}
	slices.Sort(found)
	return found
}

func TestCleanupLeavesNoTraceEvenAfterStockReportsAgain(t *testing.T) {
	w := onModel(t, sandbox.Options{})
	forceGenevePort(w)
	// Stock copies our conditions, and comes to co-own them, when its own change.
	stockReports := func() {
		w.PatchOVN(`{"genevePort":7000}`)
		w.AwaitCondition("Degraded", "True")
		w.PatchOVN(`{"genevePort":6082}`)
		w.AwaitCondition("Degraded", "False")
		w.Eventually("stock rests", w.idle)
	}
	stockReports()
	h.Equal(t, "traces", w.traces(), []string{"ClusterOperator", "applied-cluster", "events", "journal", "lease", "operator config"})
	applied := w.Applied()

	w.CnoctlReadOnly("cleanup", "--dry-run").Expect(exitDone, h.JournalName)
	w.Cnoctl("cleanup", "--yes").Expect(exitDone, "Removed")

	h.Equal(t, "traces", w.traces(), nil)
	stockReports()
	h.Equal(t, "traces after stock's next passes", w.traces(), nil)
	h.Equal(t, "the applied spec", w.Applied(), applied)
	w.CnoctlReadOnly("cleanup", "--yes").Expect(exitDone, "Nothing to do")
	w.CnoctlReadOnly("resume").Expect(exitDone, "Nothing to do")
}

func TestCleanupLiftsThePauseOfAWorkflowWhoseRecordWasDeleted(t *testing.T) {
	w := onModel(t, sandbox.Options{})
	w.Hold(sandbox.HopNodeController)
	w.Cnoctl("ipsec", "enable", "--mode", "external", "--yes", "--wait=false").Expect(exitDone)
	w.Cnoctl("pause").Expect(exitDone)
	h.Must(t, w.Client.Delete(t.Context(), w.AppliedConfigMap()))
	boots := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: h.Namespace, Name: "network-workflow-boots"}}
	h.Must(t, w.Client.Create(t.Context(), boots))
	w.Eventually("stock rests", w.idle)

	w.Cnoctl("cleanup", "--yes").Expect(exitDone, "cnoctl's pause of 2 pools", "Removed")

	h.Equal(t, "the pools are paused", []bool{w.Pool("master").Spec.Paused, w.Pool("worker").Spec.Paused}, []bool{false, false})
	h.Equal(t, "the boot IDs are left", h.Find[corev1.ConfigMap](w.World, boots.Namespace, boots.Name) != nil, false)
}

func TestCleanupIsRefusedWhereOurOperatorRuns(t *testing.T) {
	suite.New(t, h.Options{}).CnoctlReadOnly("cleanup", "--yes").Expect(exitRefused, "runs cnoctl's network operator")
}
