package e2e_test

import (
	"strings"
	"testing"

	"github.com/cnoctl/cnoctl/internal/release/objectdiff"
	h "github.com/cnoctl/cnoctl/test/harness"
)

// withFile runs a command on a file given as standard input.
func withFile(w *h.World, text string, args ...string) h.Result {
	return w.StartCnoctlWith(strings.NewReader(text), append(args, "-f", "-")...).Wait()
}

func rawNetwork(name string) string {
	return `{"name":"` + name + `","namespace":"default","type":"Raw","rawCNIConfig":"{\"type\":\"bridge\"}"}`
}

func TestPlanShowsObjectsRestartsAndRebootsAndWritesNothing(t *testing.T) {
	w := suite.New(t, withMultus())
	withFile(w, `{"spec":{"additionalNetworks":[`+rawNetwork("old")+`]}}`, "apply", "--yes").Expect(exitDone, "Succeeded")
	writes := w.RecordWrites()

	// A merge patch replaces the whole list, which the plan must not hide.
	patch := `{"spec":{"additionalNetworks":[` + rawNetwork("new") + `],"defaultNetwork":{"ovnKubernetesConfig":{"mtu":1354,"policyAuditConfig":{"rateLimit":30}}}}}`
	plan := h.Decode[struct {
		RebootsPerNode int
		Objects        objectdiff.Effects
	}](t, withFile(w, patch, "plan", "-o", "json").Expect(exitDone).Stdout)

	h.Equal(t, "reboots", plan.RebootsPerNode, 2)
	h.Equal(t, "created", plan.Objects.Created, []string{"NetworkAttachmentDefinition default/new"})
	h.Equal(t, "deleted", plan.Objects.Deleted, []string{"NetworkAttachmentDefinition default/old"})
	h.Equal(t, "restarted", plan.Objects.Restarted, []string{"DaemonSet openshift-ovn-kubernetes/ovnkube-node"})
	withFile(w, patch, "plan").Expect(exitDone, "1400 -> 1354", "delete  NetworkAttachmentDefinition default/old")

	// Only the CRD knows these two rules.
	withFile(w, "spec: {defaultNetwork: {ovnKubernetesConfig: {egressIPConfig: {reachabilityTotalTimeoutSeconds: 61}}}}", "apply", "--yes").
		Expect(exitRefused, "API server", "reachabilityTotalTimeoutSeconds")
	withFile(w, "spec: {defaultNetwork: {ovnKubernetesConfig: {genevePort: 6082}}}", "apply", "--yes").Expect(exitRefused, "6081", "6082")
	for _, write := range writes() {
		if write.Took() && write.By == h.ByCLI {
			t.Errorf("written: %s", write)
		}
	}
}

func TestApplySendsEachFieldToTheObjectThatOwnsIt(t *testing.T) {
	w := suite.New(t, withMultus())
	const file = `apiVersion: operator.openshift.io/v1
kind: Network
metadata: {name: cluster}
spec:
  clusterNetwork: [{cidr: 10.128.0.0/13, hostPrefix: 23}]
  useMultiNetworkPolicy: true
---
apiVersion: config.openshift.io/v1
kind: Network
metadata: {name: cluster}
spec:
  serviceNodePortRange: 30000-33000
  networkDiagnostics: {mode: Disabled}
`
	withFile(w, file, "apply", "--yes").Expect(exitDone, "10.128.0.0/13", "30000-33000", "no reboots", "Succeeded")

	cluster := w.ClusterConfig()
	h.Equal(t, "the cluster config's pool", cluster.Spec.ClusterNetwork[0].CIDR, "10.128.0.0/13")
	h.Equal(t, "the published pool", cluster.Status.ClusterNetwork[0].CIDR, "10.128.0.0/13")
	h.Equal(t, "the node ports", cluster.Spec.ServiceNodePortRange, "30000-33000")
	h.Equal(t, "the diagnostics", string(cluster.Spec.NetworkDiagnostics.Mode), "Disabled")
	h.Equal(t, "multi-network policy", w.OperatorConfig().Spec.UseMultiNetworkPolicy, new(true))
	withFile(w, file, "apply", "--yes").Expect(exitDone, "Nothing to do")
	h.Equal(t, "workflows", len(w.Journal()), 2)

	w.PatchOVN(`{"genevePort":6082}`)
	awaitRejection(w, "6082")
	withFile(w, "spec: {defaultNetwork: {ovnKubernetesConfig: {genevePort: null}}}", "apply", "--yes").Expect(exitDone, "needs no workflow")
	w.AwaitCondition("Degraded", "False")
}
