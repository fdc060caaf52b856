package e2e_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/operator"
	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
)

// stockPods are the pod templates of the stock model's workloads: the nodes, the control plane and Multus.
// Generations would not do, since an annotation raises a Deployment's and restarts nothing.
func stockPods(w *h.World) [3]string {
	templates := w.PodTemplates()
	return [3]string{templates[names.OVNNode], templates[names.OVNControlPlane], templates["multus"]}
}

func TestTakingOverFromStockAndHandingBack(t *testing.T) {
	const release = "4.22.0"
	w := suite.New(t, h.Options{Uninstalled: true, Operator: ofRelease(release), Cluster: sandbox.Options{
		StockModel: true, Version: release, Delays: sandbox.Delays{StockResync: 24 * time.Hour},
	}})
	stockSettles := func() {
		w.Eventually("stock is at rest", func() bool {
			return w.ClusterConfig().Status.ClusterNetworkMTU != 0 && w.StockIdle() &&
				w.Condition("Available").Status == "True" && w.Condition("Progressing").Status == "False"
		})
	}
	stockSettles()
	stocks := stockPods(w)

	start, out := operator.NewCommand(func(name string) string { return map[string]string{"RELEASE_VERSION": release}[name] }), &h.Buffer{}
	start.SetArgs([]string{"start", "--dry-run", "--kubeconfig", w.OperatorProxy.Kubeconfig})
	start.SetOut(out)
	h.Must(t, start.ExecuteContext(t.Context()))
	h.Contains(t, strings.Join(strings.Fields(out.String()), " "),
		"adopt DaemonSet openshift-ovn-kubernetes/ovnkube-node", "update ConfigMap openshift-ovn-kubernetes/ovnkube-config", "create ", "0 workloads restarted")
	h.Equal(t, "the dry run warns", strings.Contains(out.String(), "Warning"), false)
	h.Equal(t, "the dry run's writes", len(w.OperatorProxy.Writes()), 0)

	w.KillStock()
	// Backdating the Lease would not do: client-go waits out its duration from first sight.
	w.Patch(h.Get[coordinationv1.Lease](w, h.Namespace, names.OperatorLease), `{"spec":{"holderIdentity":""}}`)
	w.StartOperator()
	w.AwaitCondition("WorkflowComplete", "True")
	w.AwaitCondition("Progressing", "False")
	w.ReplaceOperator(ofRelease(release))
	w.AwaitPass()
	w.AwaitPass()
	h.Equal(t, "stock's pods", stockPods(w), stocks)
	h.Equal(t, "Degraded", w.Condition("Degraded").Message, "")
	h.Equal(t, "something was deleted", slices.ContainsFunc(w.Writes(), func(write h.Write) bool { return write.Verb == http.MethodDelete && write.Took() }), false)

	withFile(w, "spec: {defaultNetwork: {ovnKubernetesConfig: {policyAuditConfig: {rateLimit: 33}}}}", "apply", "--yes").Expect(exitDone, "Succeeded")
	changed := stockPods(w)
	h.Equal(t, "the nodes' pods are replaced", changed[0] != stocks[0], true)
	h.Equal(t, "the other pods", changed[1:], stocks[1:])
	h.Equal(t, "a container of stock's is left", strings.Contains(w.PodTemplates()[names.OVNNode], "registry.invalid/ovnkube-node"), false)

	w.StopOperator()
	passes := w.StockPasses()
	w.ReviveStock()
	w.Eventually("stock has the nodes again", func() bool {
		return w.StockPasses() > passes && strings.Contains(w.PodTemplates()[names.OVNNode], "registry.invalid/ovnkube-node")
	})
	stockSettles()
	back := stockPods(w)
	h.Equal(t, "the pods of what we never replaced", back[1:], stocks[1:])
	h.Equal(t, "a container of ours is left", strings.Contains(w.PodTemplates()[names.OVNNode], "registry.invalid/ovn:"), false)
	h.Equal(t, "Degraded under stock", w.Condition("Degraded").Message, "")
	w.CnoctlReadOnly("status").Expect(exitDone, "stock")

	w.Cnoctl("cleanup", "--yes").Expect(exitDone, "cnoctl's annotation")
	w.KillStock()
	w.Patch(h.Get[coordinationv1.Lease](w, h.Namespace, names.OperatorLease), `{"spec":{"holderIdentity":""}}`)
	w.CnoctlReadOnly("status", "-o", "json").Expect(exitDone, `"operator": "stock"`)
	w.ExpectReboots(0)
}
