package nodetask

import (
	"context"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
)

// Image returns OVN-Kubernetes' image: the one that the nodes run, or under another plugin the release's.
// If the cluster names none, the error is an UnavailableError.
func Image(ctx context.Context, api client.Reader) (string, error) {
	node, err := kube.Find[appsv1.DaemonSet](ctx, api, names.OVNNamespace, names.OVNNode)
	if err != nil {
		return "", fmt.Errorf("looking for the probes' image: %w", err)
	}
	if node != nil && len(node.Spec.Template.Spec.Containers) > 0 {
		return node.Spec.Template.Spec.Containers[0].Image, nil
	}
	operator, err := kube.Find[appsv1.Deployment](ctx, api, names.Namespace, "network-operator")
	if err != nil {
		return "", fmt.Errorf("looking for the probes' image: %w", err)
	}
	for _, container := range ptr.Deref(operator, appsv1.Deployment{}).Spec.Template.Spec.Containers {
		for _, variable := range container.Env {
			if variable.Name == "OVN_IMAGE" && variable.Value != "" {
				return variable.Value, nil
			}
		}
	}
	return "", &UnavailableError{
		Cause: NoImage, Err: errors.New("the cluster names no OVN-Kubernetes image for the probes to run in"),
	}
}
