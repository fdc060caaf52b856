package trustbundle

import (
	"cmp"
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/operator/controllers"
)

const injectLabel = "config.openshift.io/inject-trusted-cabundle"

// Injector copies the published bundle to every ConfigMap that has the label.
func Injector(api client.Client) controllers.Controller {
	return controllers.Controller{
		Name: "trust-injector", Cause: names.CauseConfigMapUpdateFailure,
		Watches: []controllers.Watch{
			controllers.Named("", "configmaps", managedNamespace, bundleName),
			{Resource: controllers.Resource("", "configmaps"), Labels: injectLabel + "=true"},
		},
		Sync: func(ctx context.Context) (time.Duration, error) { return 0, inject(ctx, api) },
	}
}

func inject(ctx context.Context, api client.Client) error {
	source, err := kube.Find[corev1.ConfigMap](ctx, api, managedNamespace, bundleName)
	if err != nil {
		return err
	}
	if source == nil {
		return nil
	}
	bundle := source.Data[bundleKey]
	if _, err := certutil.ParseCertsPEM([]byte(bundle)); err != nil {
		return fmt.Errorf("reading ConfigMap %s/%s: %w", managedNamespace, bundleName, err)
	}
	var asking corev1.ConfigMapList
	if err := api.List(ctx, &asking, client.MatchingLabels{injectLabel: "true"}); err != nil {
		return fmt.Errorf("listing the ConfigMaps that ask for the trusted CAs: %w", err)
	}
	var first error
	for _, cm := range asking.Items {
		if !ptr.Deref(cm.Immutable, false) {
			first = cmp.Or(first, fill(ctx, api, &cm, bundle))
		}
	}
	return first
}
