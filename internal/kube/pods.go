package kube

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// podsPerPage bounds how many whole pods are in memory at once.
const podsPerPage = 500

// EachPod visits every pod of the cluster.
func EachPod(ctx context.Context, api client.Reader, visit func(*corev1.Pod)) error {
	for next, more := "", true; more; more = next != "" {
		var page corev1.PodList
		if err := api.List(ctx, &page, client.Limit(podsPerPage), client.Continue(next)); err != nil {
			return err
		}
		for i := range page.Items {
			visit(&page.Items[i])
		}
		next = page.Continue
	}
	return nil
}
