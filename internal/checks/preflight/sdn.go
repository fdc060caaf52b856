package preflight

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
)

// Where manifests/drive-stock puts the runner.
const runnerNamespace, runnerDeployment = "cnoctl", "cnoctl-runner"

func (g *gatherer) forLeavingSDN(ctx context.Context) error {
	policies := &unstructured.UnstructuredList{}
	policies.SetAPIVersion("nmstate.io/v1")
	policies.SetKind("NodeNetworkConfigurationPolicyList")
	if err := g.list(ctx, "nodenetworkconfigurationpolicies.nmstate.io", policies); err != nil {
		return err
	}
	for _, policy := range policies.Items {
		g.HostPolicies = append(g.HostPolicies, policy.GetName())
	}
	runner, err := kube.Find[appsv1.Deployment](ctx, g.cluster.Live, runnerNamespace, runnerDeployment)
	if err != nil {
		return fmt.Errorf("looking for the in-cluster runner: %w", err)
	}
	g.RunnerInCluster = runner != nil
	return nil
}

func leavingSDN(f Facts) (found []Finding) {
	if len(f.HostPolicies) > 0 {
		found = append(found, Finding{Warning, HostNetworkPolicy,
			"the primary interface moves into br-ex, and must not be set up by NodeNetworkConfigurationPolicy " +
				names.Few(f.HostPolicies),
			"first delete any policy that names that interface: oc get nodenetworkconfigurationpolicies -o yaml"})
	}
	if f.RunnerInCluster {
		found = append(found, Finding{Warning, RunnerOnPodNetwork,
			"Deployment " + runnerNamespace + "/" + runnerDeployment +
				" is on the pod network, so it cannot drive the switch to OVN-Kubernetes",
			"follow this workflow from a terminal outside the cluster, or return to it with: cnoctl resume"})
	}
	return found
}
