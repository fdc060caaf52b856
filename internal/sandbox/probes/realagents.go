package probes

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/sandbox/oracle"
	"github.com/cnoctl/cnoctl/internal/sandbox/sim"
)

// RealAgents tells the ledger while the pod agent has pods that something other than these kubelets runs.
func RealAgents(env sim.Env, ledger *oracle.Ledger) *sim.Loop {
	return sim.NewLoop(env, sim.HopRealAgents, sim.On(&corev1.Pod{}), func(ctx context.Context, pass *sim.Pass) error {
		var list corev1.PodList
		if err := env.Client.List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
			return err
		}
		runElsewhere := env.Kubelets != nil || pass.Held[sim.HopPods]
		return ledger.TrustRealAgent(ctx, runElsewhere && slices.ContainsFunc(list.Items, func(pod corev1.Pod) bool { return isAgent(&pod) }))
	})
}
