// Package proxyconfig checks the cluster's Proxy and fills in its status, which is what other operators read.
package proxyconfig

import (
	"context"
	"errors"
	"fmt"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/operator/controllers"
	"github.com/cnoctl/cnoctl/internal/operator/controllers/trustbundle"
)

const installNamespace, installConfigMap = "kube-system", "cluster-config-v1"

// Controller keeps the Proxy's status. A faulty spec leaves the last good status in place.
func Controller(api client.Client) controllers.Controller {
	return controllers.Controller{
		Name: "proxy", Cause: names.CauseProxyStatusError,
		Watches: []controllers.Watch{
			controllers.Named(configv1.GroupName, "proxies", "", names.Singleton),
			controllers.Named(configv1.GroupName, "networks", "", names.Singleton),
			controllers.Named(configv1.GroupName, "infrastructures", "", names.Singleton),
			controllers.Named("", "configmaps", installNamespace, installConfigMap),
			{Resource: controllers.Resource("", "configmaps"), Namespace: trustbundle.UserNamespace},
		},
		Sync: func(ctx context.Context) (time.Duration, error) { return 0, sync(ctx, api) },
	}
}

func sync(ctx context.Context, api client.Client) error {
	proxy, err := kube.Find[configv1.Proxy](ctx, api, "", names.Singleton)
	if err != nil {
		return err
	}
	if proxy == nil {
		return nil
	}
	if err := check(proxy.Spec); err != nil {
		return &controllers.Fault{
			Cause: names.CauseInvalidProxyConfig, Message: "the proxy's " + err.Error(), Next: "oc edit proxy.config.openshift.io cluster",
		}
	}
	// Without its CA, the proxy would cut the cluster off.
	if _, err := trustbundle.UserCAs(ctx, api, proxy); err != nil {
		return err
	}
	status := configv1.ProxyStatus{HTTPProxy: proxy.Spec.HTTPProxy, HTTPSProxy: proxy.Spec.HTTPSProxy, NoProxy: proxy.Spec.NoProxy}
	if status != (configv1.ProxyStatus{}) && status.NoProxy != everything {
		f, err := gather(ctx, api)
		if err != nil {
			return err
		}
		// Until the networks are published, the list would send pod traffic to the proxy.
		if len(f.network.ClusterNetwork) == 0 || len(f.network.ServiceNetwork) == 0 {
			return nil
		}
		status.NoProxy, err = noProxy(status.NoProxy, f)
		if err != nil {
			return err
		}
	}
	if proxy.Status == status {
		return nil
	}
	proxy.Status = status
	return api.Status().Update(ctx, proxy)
}

func gather(ctx context.Context, api client.Reader) (facts, error) {
	var (
		infrastructure configv1.Infrastructure
		network        configv1.Network
		install        corev1.ConfigMap
	)
	err := errors.Join(
		api.Get(ctx, client.ObjectKey{Name: names.Singleton}, &infrastructure),
		api.Get(ctx, client.ObjectKey{Name: names.Singleton}, &network),
		api.Get(ctx, client.ObjectKey{Namespace: installNamespace, Name: installConfigMap}, &install),
	)
	if err != nil {
		return facts{}, fmt.Errorf("reading what must bypass the proxy: %w", err)
	}
	config, present := install.Data["install-config"]
	if !present {
		return facts{}, fmt.Errorf("there is no key install-config in ConfigMap %s/%s", installNamespace, installConfigMap)
	}
	return facts{infrastructure.Status, network.Status, config}, nil
}
