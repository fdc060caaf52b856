package proofs

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/checks/nodetask"
)

// readBasis identifies the Linux nodes and their boots. A result speaks only for those that it was measured on.
func readBasis(ctx context.Context, api client.Reader) (string, error) {
	var nodes corev1.NodeList
	if err := api.List(ctx, &nodes); err != nil {
		return "", fmt.Errorf("listing nodes: %w", err)
	}
	var boots []string
	for _, node := range nodes.Items {
		if node.Labels[corev1.LabelOSStable] != string(corev1.Windows) {
			boots = append(boots, node.Name+" "+node.Status.NodeInfo.BootID)
		}
	}
	slices.Sort(boots)
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, boots))), nil
}

// Sweep removes the pods that a runner left when it was killed. Its workflow may have been replaced or lost since.
func Sweep(ctx context.Context, api client.Client) error {
	left, err := nodetask.Left(ctx, api)
	if err == nil && left {
		err = nodetask.Sweep(ctx, api, nodetask.Workflow)
	}
	// Whoever may not remove them could not have made them.
	if err != nil && !apierrors.IsForbidden(err) {
		return fmt.Errorf("removing the pods of an earlier proof: %w", err)
	}
	return nil
}
