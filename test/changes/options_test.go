package changes_test

import (
	"fmt"
	"testing"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
)

func liveChange(w world) {
	before, expectReboots := w.ClusterConfig().Status.ClusterNetworkMTU, w.CountReboots()
	for _, mtu := range []int{before - 100, before} {
		name := fmt.Sprint("live-", mtu)
		w.create(w.save(name, fmt.Sprint("migrate mtu --live --to ", mtu)))
		w.await(name, "Ready Succeeded")
		w.ExpectPodMTU(mtu)
	}
	expectReboots(0)
}

func forcedChange(w world) {
	port := func() int { return int(*w.Applied().DefaultNetwork.OVNKubernetesConfig.GenevePort) }
	w.create(manifest("port", editOVN("genevePort: 6082")))
	w.await("port", "Stalled Refused", "genevePort")
	h.Equal(w.t, "the port while it is refused", port(), 6081)

	w.edit("port", `{"options":{"force":true}}`)
	id := w.await("port", "Ready Succeeded").Status.Workflow
	h.Equal(w.t, "the port", port(), 6082)
	h.Equal(w.t, "its workflows", w.workflowsOf("port"), []string{id})
}

// operatorDeployment is the one place where a cluster on another plugin names the image that proofs run in.
const operatorDeployment = `apiVersion: apps/v1
kind: Deployment
metadata: {namespace: openshift-network-operator, name: network-operator}
spec:
  selector: {matchLabels: {name: network-operator}}
  template:
    metadata: {labels: {name: network-operator}}
    spec:
      containers:
        - {name: operator, image: registry.invalid/operator, env: [{name: OVN_IMAGE, value: registry.invalid/ovn}]}
`

func TestOnOpenShiftSDNTheRunnerChangesTheMTUButNotThePlugin(t *testing.T) {
	sdn := sandbox.DefaultClusterConfig()
	sdn.NetworkType = "OpenShiftSDN"
	w := newWorld(t, false, sandbox.Options{Version: "4.16.0", ClusterConfig: sdn})
	w.applyManifests("runner.yaml", "rbac.yaml", "crd.yaml")
	w.kubectl("wait", "--for=condition=Established", "crd/"+crdName).Expect(exitDone)
	w.create(operatorDeployment)
	w.start()

	w.create(w.save("plugin", "migrate ovn-kubernetes"))
	w.await("plugin", "Stalled Refused", "run from outside the cluster")
	h.Equal(t, "its workflows", w.workflowsOf("plugin"), nil)
	h.Equal(t, "the migration", w.OperatorConfig().Spec.Migration, nil)
	w.delete("plugin")

	w.create(w.save("lower", "migrate mtu --to 1300"))
	w.await("lower", "Ready Succeeded")
	w.ExpectPodMTU(1300)
}
