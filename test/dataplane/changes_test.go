//go:build dataplane && linux

package dataplane_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/cert"

	"github.com/cnoctl/cnoctl/test/dataplane/cluster"
	h "github.com/cnoctl/cnoctl/test/harness"
)

const ovnNode = "ovnkube-node"

// networkApps are the workloads that really run.
var networkApps = []string{ovnNode, "ovnkube-control-plane", "network-node-identity", "multus"}

func carriesTraffic(w world) {
	w.expectQuiet("as installed")
	w.awaitReach("the outside", w.serveOutside(80), true)
	h.Equal(w.T, "the tunnels' ports", w.tunnelPorts(), []uint16{6081})
	// northd is unprivileged and does not mount Open vSwitch's sockets, so it must have CRI-O's capabilities and not see them.
	northd := "/proc/" + strings.TrimSpace(w.OnHost(cluster.Worker, "pgrep", "--oldest", "--exact", "ovn-northd"))
	h.Contains(w.T, w.OnHost(cluster.Worker, "cat", northd+"/status"), "CapEff:\t00000000000005fb")
	h.Equal(w.T, "what northd has in /run", strings.Fields(w.OnHost(cluster.Worker, "ls", northd+"/root/run")), []string{"ovn", "secrets"})
	// Each daemon on each node has a certificate of its own, which node identity has approved.
	var requests certificatesv1.CertificateSigningRequestList
	h.Must(w.T, w.Client.List(w.T.Context(), &requests))
	holders := sets.New[string]()
	for _, request := range requests.Items {
		if issued, err := cert.ParseCertsPEM(request.Status.Certificate); err == nil {
			holders.Insert(issued[0].Subject.CommonName)
		}
	}
	h.Equal(w.T, "the holders of certificates", sets.List(holders),
		[]string{"system:multus:master-0", "system:multus:worker-0", "system:ovn-node:master-0", "system:ovn-node:worker-0"})
}

func additionalNetwork(w world) {
	const config = `spec:
  additionalNetworks:
  - name: flat
    namespace: traffic
    type: Raw
    rawCNIConfig: '{"cniVersion": "0.4.0", "name": "flat", "type": "ovn-k8s-cni-overlay", "topology": "layer2", "subnets": "203.0.113.0/24", "netAttachDefName": "traffic/flat"}'
`
	file := filepath.Join(w.T.TempDir(), "network.yaml")
	h.Must(w.T, os.WriteFile(file, []byte(config), 0o600))
	w.losslessly("adding a network", func() { w.Run("apply --yes -f "+file).Expect(0, "Succeeded") })
	w.RenewTrafficPods(map[string]string{"k8s.v1.cni.cncf.io/networks": "flat"})
	w.expectQuiet("on both networks", cluster.Secondary)
	w.RenewTrafficPods(nil)
}

// rolling runs a command that must replace every ovnkube-node, and reboot nothing.
func (w world) rolling(line string) {
	w.T.Helper()
	old, expectReboots := w.podsOf(ovnNode), w.countReboots()
	w.Run(line+" --yes").Expect(0, "Succeeded")
	h.Equal(w.T, "old pods of ovnkube-node after "+line, w.survivors(old), 0)
	expectReboots(0)
}

func gatewayModes(w world) {
	// Only in local mode do a pod's packets meet the host's routing table.
	routed := w.serveOutside(80)
	blackhole := func(verb string) {
		w.OnHost(cluster.Master, "ip", "route", verb, "blackhole", cluster.Outside.String())
	}
	for _, mode := range []string{"local", "shared"} {
		w.losslessly("gateway mode "+mode, func() { w.rolling("migrate gateway --to " + mode) })
		w.awaitReach(mode, routed, true)
		blackhole("add")
		w.awaitReach(mode+", with no route on the host", routed, mode == "shared")
		blackhole("delete")
	}
}

func moveSubnets(w world) {
	// docs/tasks/addresses.md warns of loss while the nodes differ, so only what follows must be clean.
	w.UnderTraffic("internal subnets", func() {
		w.rolling("migrate subnets --join 100.70.0.0/16 --transit 100.90.0.0/16 --masquerade 169.254.128.0/17")
	})
	w.expectQuiet("on the new subnets")
	w.awaitReach("the outside", w.serveOutside(80), true)
	for _, node := range cluster.Nodes {
		inUse := w.OnHost(node, "ovn-nbctl", "--db=unix:/run/ovn-ic/ovnnb_db.sock", "--bare", "--columns=networks", "list", "logical_router_port") +
			w.OnHost(node, "ip", "-brief", "address", "show", "br-ex")
		h.Contains(w.T, inUse, "100.70.0.", "100.90.0.", "169.254.128.")
		for _, old := range []string{"100.64.0.", "100.88.0.", "169.254.0."} {
			if strings.Contains(inUse, old) {
				w.T.Errorf("%s still uses %s:\n%s", node, old, inUse)
			}
		}
	}
}

func upgrade(w world) {
	const release, image = "4.22.1", "registry.invalid/ovn-kubernetes:4.22.1"
	old := w.podsOf(networkApps...)
	w.losslessly("an upgrade", func() {
		w.Operate(map[string]string{"RELEASE_VERSION": release, "OVN_IMAGE": image, "MULTUS_IMAGE": "registry.invalid/multus:" + release})
		w.Await("the operator reports the release", 5*time.Minute, func() bool {
			versions := h.Get[configv1.ClusterOperator](w.World, "", "network").Status.Versions
			return slices.Contains(versions, configv1.OperandVersion{Name: "operator", Version: release})
		})
		for _, pod := range w.podsOf(ovnNode) {
			h.Equal(w.T, "the image of "+pod.Name, pod.Spec.Containers[0].Image, image)
		}
		w.AwaitRest()
	})
	h.Equal(w.T, "pods of the old release", w.survivors(old), 0)
	w.RenewTrafficPods(nil)
	w.expectQuiet("new pods after the upgrade")
}

func forceGenevePort(w world) {
	const port = 6082
	old := w.podsOf(ovnNode)
	w.PatchOVN(fmt.Sprintf(`{"genevePort":%d}`, port))
	w.Await("the edit is refused", time.Minute, func() bool { return strings.Contains(w.Condition("Degraded").Message, "genevePort") })
	h.Equal(w.T, "pods of ovnkube-node left alone", w.survivors(old), len(old))
	if sum := w.UnderTraffic("a forced Geneve port", func() { w.rolling("force-reset") }).Total(); sum.Lost == 0 {
		w.T.Errorf("%s; want the outage for which this change is called unsafe", sum)
	}
	w.expectQuiet("on the new port")
	h.Equal(w.T, "the tunnels' ports", w.tunnelPorts(), []uint16{port})
}

func dualStack(w world) {
	expectReboots := w.countReboots()
	w.losslessly("single to dual stack", func() {
		w.Run("migrate dual-stack --cluster-network fd01::/48 --service-network fd02::/112 --yes").Expect(0, "Succeeded")
	})
	expectReboots(1)
	// A pod that is older than the conversion keeps its one address.
	w.RenewTrafficPods(nil)
	w.expectQuiet("on both families", cluster.PodsIPv6)
	for _, name := range cluster.Nodes {
		h.Equal(w.T, "addresses of "+name, len(h.Get[corev1.Node](w.World, "", name).Status.Addresses), 2)
	}
}
