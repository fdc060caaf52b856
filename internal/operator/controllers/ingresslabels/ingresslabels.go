// Package ingresslabels lets NetworkPolicies that allow the router in match one that runs on the host network.
package ingresslabels

import (
	"context"
	"maps"
	"time"

	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/operator/controllers"
)

const routerNamespace, routerName = "openshift-ingress-operator", "default"

// Controller labels the namespace that stands for host traffic while the default router is on the host network.
func Controller(api client.Client) controllers.Controller {
	router := controllers.Named(operv1.GroupName, "ingresscontrollers", routerNamespace, routerName)
	router.Optional = true
	return controllers.Controller{
		Name: "ingress-labels", Cause: names.CauseIngressLabelError,
		Watches: []controllers.Watch{router, controllers.Named("", "namespaces", "", names.HostNetworkNamespace)},
		Sync:    func(ctx context.Context) (time.Duration, error) { return 0, sync(ctx, api) },
	}
}

func sync(ctx context.Context, api client.Client) error {
	// With no default router the labels are left alone: the administrator may have set them for another.
	router, err := kube.Find[operv1.IngressController](ctx, api, routerNamespace, routerName)
	if err != nil {
		return err
	}
	if router == nil {
		return nil
	}
	before, err := kube.Find[corev1.Namespace](ctx, api, "", names.HostNetworkNamespace)
	if err != nil {
		return err
	}
	if before == nil {
		return nil
	}
	after, strategy := before.DeepCopy(), router.Status.EndpointPublishingStrategy
	onHostNetwork := strategy != nil && strategy.Type == operv1.HostNetworkStrategyType
	for key, value := range map[string]string{
		"policy-group.network.openshift.io/ingress": "",
		"network.openshift.io/policy-group":         "ingress",
	} {
		if onHostNetwork {
			metav1.SetMetaDataLabel(&after.ObjectMeta, key, value)
		} else {
			delete(after.Labels, key)
		}
	}
	if maps.Equal(before.Labels, after.Labels) {
		return nil
	}
	return api.Patch(ctx, after, client.MergeFrom(before))
}
