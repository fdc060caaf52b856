package mco

import (
	"context"
	"errors"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/sandbox/sim"
)

// Drain is the controller that cordons, drains and uncordons a node when its
// daemon asks, and acknowledges by copying the request. It asks for evictions through live.
func Drain(env sim.Env, live client.Client) *sim.Loop {
	return sim.NewLoop(env, sim.HopDrain, sim.On(&corev1.Node{}, &policyv1.PodDisruptionBudget{}), func(ctx context.Context, pass *sim.Pass) error {
		nodes, err := sim.Nodes(ctx, env.Client)
		errs := []error{err}
		for _, node := range nodes {
			if request := node.Annotations[DesiredDrain]; request != node.Annotations[LastAppliedDrain] {
				errs = append(errs, serveDrain(ctx, env, live, pass, node, request))
			}
		}
		return errors.Join(errs...)
	})
}

func serveDrain(ctx context.Context, env sim.Env, live client.Client, pass *sim.Pass, node *corev1.Node, request string) error {
	draining := strings.HasPrefix(request, drainPrefix)
	if draining && !node.Spec.Unschedulable {
		return patchNode(ctx, env.Client, node, func(n *corev1.Node) { n.Spec.Unschedulable = true })
	}
	if draining && (pass.BlockedDrain[node.Name] || !pass.Due(node.Name, env.Delays.Drain)) {
		return nil
	}
	if draining {
		if evicted, err := evict(ctx, env, live, node.Name); !evicted {
			pass.Reached(pass.Now.Add(env.Delays.Drain))
			return err
		}
	}
	return patchNode(ctx, env.Client, node, func(n *corev1.Node) {
		n.Spec.Unschedulable, n.Annotations[LastAppliedDrain] = draining, request
	})
}

// evict reports whether no pod holds a node's drain any more.
func evict(ctx context.Context, env sim.Env, live client.Client, node string) (bool, error) {
	if env.Kubelets != nil {
		return env.Kubelets.Evict(ctx, node)
	}
	guarded, err := guardedPods(ctx, env.Client, node)
	if err != nil {
		return false, err
	}
	return budgetsAllow(ctx, live, guarded)
}
