package mco

import (
	"context"
	"errors"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/cnoctl/cnoctl/internal/sandbox/sim"
)

// Drain is the controller that cordons, drains and uncordons a node when its
// daemon asks, and acknowledges by copying the request.
func Drain(env sim.Env) *sim.Loop {
	return sim.NewLoop(env, sim.HopDrain, sim.On(&corev1.Node{}), func(ctx context.Context, pass *sim.Pass) error {
		nodes, err := sim.Nodes(ctx, env.Client)
		errs := []error{err}
		for _, node := range nodes {
			if request := node.Annotations[DesiredDrain]; request != node.Annotations[LastAppliedDrain] {
				errs = append(errs, serveDrain(ctx, env, pass, node, request))
			}
		}
		return errors.Join(errs...)
	})
}

func serveDrain(ctx context.Context, env sim.Env, pass *sim.Pass, node *corev1.Node, request string) error {
	draining := strings.HasPrefix(request, drainPrefix)
	if draining && !node.Spec.Unschedulable {
		return patchNode(ctx, env.Client, node, func(n *corev1.Node) { n.Spec.Unschedulable = true })
	}
	if draining && (pass.BlockedDrain[node.Name] || !pass.Due(node.Name, env.Delays.Drain)) {
		return nil
	}
	if draining && env.Kubelets != nil {
		if evicted, err := env.Kubelets.Evict(ctx, node.Name); !evicted {
			pass.Reached(pass.Now.Add(env.Delays.Drain))
			return err
		}
	}
	return patchNode(ctx, env.Client, node, func(n *corev1.Node) {
		n.Spec.Unschedulable, n.Annotations[LastAppliedDrain] = draining, request
	})
}
