package workload

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// List reads the progress of the selected DaemonSets and Deployments.
func List(ctx context.Context, from client.Reader, opts ...client.ListOption) ([]State, error) {
	var daemonSets appsv1.DaemonSetList
	if err := from.List(ctx, &daemonSets, opts...); err != nil {
		return nil, fmt.Errorf("listing DaemonSets: %w", err)
	}
	var deployments appsv1.DeploymentList
	if err := from.List(ctx, &deployments, opts...); err != nil {
		return nil, fmt.Errorf("listing Deployments: %w", err)
	}
	var states []State
	for i := range daemonSets.Items {
		states = append(states, OfDaemonSet(&daemonSets.Items[i]))
	}
	for i := range deployments.Items {
		states = append(states, OfDeployment(&deployments.Items[i]))
	}
	return states, nil
}
