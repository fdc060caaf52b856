package sandbox_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	"github.com/cnoctl/cnoctl/internal/sandbox/sim"
)

func stockOnServer(t *testing.T, opts sandbox.Options) *world {
	t.Helper()
	opts.StockModel, opts.Masters, opts.Workers = true, 1, 1
	w := onServer(t, opts)
	w.awaitStock()
	return w
}

func (w *world) awaitStock() {
	w.t.Helper()
	w.until("stock is available", func() bool {
		var co configv1.ClusterOperator
		must(w.t, client.IgnoreNotFound(w.Client.Get(w.ctx, client.ObjectKey{Name: "network"}, &co)))
		return len(co.Status.Versions) > 0 && w.StockIdle() && get[configv1.Network](w, "", "cluster").Status.ClusterNetworkMTU != 0
	})
}

func sdnCluster() *configv1.NetworkSpec {
	return &configv1.NetworkSpec{
		NetworkType: "OpenShiftSDN", ServiceNetwork: []string{"172.30.0.0/16"},
		ClusterNetwork: []configv1.ClusterNetworkEntry{{CIDR: "10.128.0.0/14", HostPrefix: 23}},
	}
}

func (w *world) patchOperatorConfig(spec string) {
	w.t.Helper()
	config := &operv1.Network{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}}
	must(w.t, w.Client.Patch(w.ctx, config, client.RawPatch(types.MergePatchType, []byte(`{"spec":`+spec+`}`))))
}

func TestTheRunbookWorksAgainstTheStockModel(t *testing.T) {
	w := stockOnServer(t, sandbox.Options{})
	applied := get[corev1.ConfigMap](w, "openshift-network-operator", "applied-cluster")
	w.change(applied, func() { applied.Data["other"] = "kept" })

	w.patchOperatorConfig(`{"migration":{"mtu":{"network":{"from":1400,"to":1354},"machine":{"to":1500}}}}`)
	w.awaitRound(1)
	w.patchOperatorConfig(`{"migration":null,"defaultNetwork":{"ovnKubernetesConfig":{"mtu":1354}}}`)
	w.awaitRound(2)
	w.patchOperatorConfig(`{"defaultNetwork":{"ovnKubernetesConfig":{"ipsecConfig":{"mode":"Full"}}}}`)
	w.awaitRound(3)
	w.until("the containerized daemon is pruned", func() bool {
		return w.Client.Get(w.ctx, client.ObjectKey{Namespace: ovnNamespace, Name: "ovn-ipsec-containerized"}, &appsv1.DaemonSet{}) != nil
	})
	w.patchOperatorConfig(`{"defaultNetwork":{"ovnKubernetesConfig":{"ipsecConfig":null}}}`)
	w.awaitRound(4)

	w.expectReboots(4)
	w.expectMTUs(plain(1500), plain(1354))
	w.expectNoViolation()
	applied = get[corev1.ConfigMap](w, "openshift-network-operator", "applied-cluster")
	w.expect(applied.Data["other"] == "kept" && strings.Contains(applied.Data["applied"], `"mtu":1354`), "applied is %v", applied.Data)
	managers := get[operv1.Network](w, "", "cluster").ManagedFields
	for _, controller := range []string{"clusterconfig", "operconfig", "status-manager"} {
		w.expect(slices.ContainsFunc(managers, func(e metav1.ManagedFieldsEntry) bool {
			return e.Manager == "cluster-network-operator/"+controller && e.Operation == metav1.ManagedFieldsOperationApply
		}), "%s has applied nothing", controller)
	}
}

func TestTheStockModelMigratesTheMTUOfOpenShiftSDN(t *testing.T) {
	w := stockOnServer(t, sandbox.Options{Version: "4.16.0", Delays: sandbox.Delays{StockResync: time.Hour}, ClusterConfig: sdnCluster()})
	w.patchOperatorConfig(`{"migration":{"mtu":{"network":{"from":1450,"to":1300},"machine":{"to":1500}}}}`)
	w.until("every node is migrating", func() bool {
		return w.Machines()["master-0"].Pod.Sends == 1300 && w.Machines()["worker-0"].Pod.Sends == 1300
	})
	w.expectMTUs(plain(1500), sandbox.MTU{Accepts: 1450, Sends: 1300})
	w.patchOperatorConfig(`{"migration":null,"defaultNetwork":{"openshiftSDNConfig":{"mtu":1300}}}`)
	w.until("every node has finished", func() bool {
		return w.Machines()["master-0"].Pod == plain(1300) && w.Machines()["worker-0"].Pod == plain(1300)
	})
	w.expectReboots(2)
	w.expectNoViolation()
}

func TestTheStockModelKeepsObservedConfigWhenTheClusterConfigChanges(t *testing.T) {
	w := stockOnServer(t, sandbox.Options{})
	hasToken := func() bool {
		return strings.Contains(get[corev1.ConfigMap](w, "openshift-network-operator", "applied-cluster").Data["applied"], "token")
	}
	w.patchOperatorConfig(`{"observedConfig":{"token":"t1"}}`)
	w.until("applied has the token", hasToken)
	cluster := get[configv1.Network](w, "", "cluster")
	w.change(cluster, func() { cluster.Spec.ServiceNodePortRange = "30000-32999" })
	passes := w.StockPasses()
	w.until("two more passes end", func() bool { return w.StockPasses() >= passes+2 })
	w.expect(hasToken(), "the token is gone")
}

func TestNodesHaveTheirPodMTUOnceThePluginIsReady(t *testing.T) {
	w := onServer(t, sandbox.Options{Masters: 1, Workers: 1, StockModel: true, Version: "4.16.0", ClusterConfig: sdnCluster()})
	w.Hold(sim.HopObserver)
	w.awaitStock()
	w.expectMTUs(plain(1500), plain(1450))
}
