package bench_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	operv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	h "github.com/cnoctl/cnoctl/test/harness"
)

// idleWindow holds one pass of either operator's three-minute timer.
const idleWindow = 210 * time.Second

func (t *trial) install() {
	began := time.Now()
	t.start()
	t.await("the network is installed", t.healthy)
	t.record("Install, with instant pods", "s", time.Since(began).Seconds())
	t.settle()
	writes := t.audit.since(t.b, began)
	t.record("Writes to install", "", float64(len(writes)))
	t.record("The same, for each object", "", float64(len(writes))/float64(objectsOf(writes)))
}

func (t *trial) idle() {
	began := time.Now()
	time.Sleep(idleWindow)
	t.record("Writes a minute when idle", "", float64(len(t.audit.since(t.b, began)))/idleWindow.Minutes())
}

func (t *trial) relabel() {
	began := time.Now()
	for i := range 6 {
		t.Patch(h.Get[corev1.Node](t.World, "", "worker-0"), fmt.Sprintf(`{"metadata":{"labels":{"example.com/tick":"%d"}}}`, i))
		time.Sleep(10 * time.Second)
	}
	t.record("Writes a minute while a node label changes every 10 s", "", float64(len(t.audit.since(t.b, began)))/time.Since(began).Minutes())
	t.settle()
}

// untilNodesAreWritten measures from an act to the operator's write of ovnkube-node.
func (t *trial) untilNodesAreWritten(act func()) time.Duration {
	before, began := t.OVNNode(), time.Now()
	act()
	t.await("ovnkube-node is written", func() bool {
		now := h.Find[appsv1.DaemonSet](t.World, before.Namespace, before.Name)
		return now != nil && (now.UID != before.UID || now.Generation > before.Generation)
	})
	defer t.settle()
	return time.Since(began)
}

func (t *trial) edit() {
	t.record("Config edit to ovnkube-node updated", "s", median(func(round int) time.Duration {
		return t.untilNodesAreWritten(func() { t.PatchOVN(fmt.Sprintf(`{"policyAuditConfig":{"rateLimit":%d}}`, 100+round)) })
	}))
}

func (t *trial) deleteDaemonSet() {
	t.record("Deleted DaemonSet restored", "s", median(func(int) time.Duration {
		return t.untilNodesAreWritten(func() { h.Must(t.b, t.Client.Delete(t.b.Context(), t.OVNNode())) })
	}))
}

func (t *trial) failApply() {
	t.PatchOperatorConfig(`{"additionalNetworks":[{"name":"storage","namespace":"nowhere","type":"Raw","rawCNIConfig":"{\"cniVersion\":\"0.3.1\",\"type\":\"bridge\"}"}]}`)
	t.record("Failing apply reported", "s", t.await("a condition names the namespace", func() bool {
		return slices.ContainsFunc(t.OperatorConfig().Status.Conditions, func(c operv1.OperatorCondition) bool { return strings.Contains(c.Message, "nowhere") })
	}).Seconds())
	t.PatchOperatorConfig(`{"additionalNetworks":null}`)
	t.settle()
}

func (t *trial) killAndRestart() {
	t.record("kill -9 to work resumed", "s", t.untilNodesAreWritten(func() {
		t.kill()
		h.Must(t.b, t.Client.Delete(t.b.Context(), t.OVNNode()))
		t.start()
	}).Seconds())
}
