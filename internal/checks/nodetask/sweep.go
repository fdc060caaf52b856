package nodetask

import (
	"context"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/names"
)

// The labels of all that a run makes.
const (
	taskLabel  = "cnoctl.io/node-task"
	ownerLabel = "cnoctl.io/node-task-owner"
	runLabel   = "cnoctl.io/node-task-run"
	// MTUCheckLabel marks the MTU survey's pods too. Earlier releases gave them no other label.
	MTUCheckLabel = "cnoctl.io/mtu-check"
)

// Sweep removes what any run of one owner has made.
func Sweep(ctx context.Context, api client.Writer, owner Owner) error {
	if err := remove(ctx, api, client.MatchingLabels{ownerLabel: string(owner)}); err != nil {
		return err
	}
	if owner != Check {
		return nil
	}
	fromEarlierRelease, err := labels.Parse(MTUCheckLabel + ",!" + ownerLabel)
	if err != nil {
		return err
	}
	return remove(ctx, api, client.MatchingLabelsSelector{Selector: fromEarlierRelease})
}

// SweepAll removes what any run has made.
func SweepAll(ctx context.Context, api client.Writer) error {
	if err := Sweep(ctx, api, Check); err != nil {
		return err
	}
	return Sweep(ctx, api, Workflow)
}

// remove takes the policy after the pods, so that it marks a run with any left. The Job goes last, and by itself if need be.
func remove(ctx context.Context, api client.Writer, which client.DeleteAllOfOption) error {
	for _, kind := range []client.Object{&corev1.Pod{}, &networkingv1.NetworkPolicy{}} {
		if err := api.DeleteAllOf(ctx, kind, client.InNamespace(names.Namespace), which); err != nil {
			return err
		}
	}
	// A Job's default would be to wait for the garbage collector.
	atOnce := client.PropagationPolicy(metav1.DeletePropagationBackground)
	if err := api.DeleteAllOf(ctx, &batchv1.Job{}, client.InNamespace(names.Namespace), which, atOnce); !refused(err) {
		return err
	}
	return nil
}

// Left reports whether any run has left something, or is under way.
func Left(ctx context.Context, api client.Reader) (bool, error) {
	for _, label := range []string{runLabel, MTUCheckLabel} {
		var policies networkingv1.NetworkPolicyList
		if err := api.List(ctx, &policies, client.InNamespace(names.Namespace), client.HasLabels{label}); err != nil {
			return false, err
		}
		if len(policies.Items) > 0 {
			return true, nil
		}
	}
	return false, nil
}
