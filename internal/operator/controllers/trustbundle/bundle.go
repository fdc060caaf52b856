// Package trustbundle publishes the CAs that the cluster trusts, and copies them to the ConfigMaps that ask.
package trustbundle

import (
	"context"
	"fmt"
	"os"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	certutil "k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/operator/controllers"
)

const (
	// UserNamespace holds the ConfigMap that the Proxy's spec.trustedCA names.
	UserNamespace    = "openshift-config"
	managedNamespace = "openshift-config-managed"
	bundleName       = "trusted-ca-bundle"
	bundleKey        = "ca-bundle.crt"
	ownerAnnotation  = "openshift.io/owning-component"
	owner            = "Networking / cluster-network-operator"
)

// Publisher merges the administrator's CAs with those in systemFile. With no
// file it publishes nothing: a bundle without the public CAs would break its readers.
func Publisher(api client.Client, systemFile string) controllers.Controller {
	c := controllers.Controller{Name: "trust-bundle", Cause: names.CauseTrustBundleError}
	c.Sync = func(context.Context) (time.Duration, error) { return 0, nil }
	if systemFile != "" {
		c.Sync = func(ctx context.Context) (time.Duration, error) { return 0, publish(ctx, api, systemFile) }
		c.Watches = []controllers.Watch{
			controllers.Named(configv1.GroupName, "proxies", "", names.Singleton),
			controllers.Named("", "configmaps", managedNamespace, bundleName),
			{Resource: controllers.Resource("", "configmaps"), Namespace: UserNamespace},
		}
	}
	return c
}

// UserCAs returns the CAs that the Proxy names, if any. A missing or unreadable ConfigMap is a controllers.Fault.
func UserCAs(ctx context.Context, api client.Reader, proxy *configv1.Proxy) (string, error) {
	if proxy == nil || proxy.Spec.TrustedCA.Name == "" {
		return "", nil
	}
	name := proxy.Spec.TrustedCA.Name
	cm, err := kube.Find[corev1.ConfigMap](ctx, api, UserNamespace, name)
	if err != nil {
		return "", err
	}
	problem := "does not exist"
	if cm != nil {
		_, err = certutil.ParseCertsPEM([]byte(cm.Data[bundleKey]))
		if err == nil {
			return cm.Data[bundleKey], nil
		}
		problem = fmt.Sprintf("needs PEM certificates under key %s: %v", bundleKey, err)
	}
	return "", &controllers.Fault{
		Cause: names.CauseInvalidProxyConfig, Next: "oc edit proxy.config.openshift.io cluster",
		Message: fmt.Sprintf("the proxy's spec.trustedCA names ConfigMap %q in %s, which %s", name, UserNamespace, problem),
	}
}

func publish(ctx context.Context, api client.Client, systemFile string) error {
	proxy, err := kube.Find[configv1.Proxy](ctx, api, "", names.Singleton)
	if err != nil {
		return err
	}
	bundle, err := UserCAs(ctx, api, proxy)
	if err != nil {
		return err
	}
	system, err := os.ReadFile(systemFile)
	if err == nil {
		_, err = certutil.ParseCertsPEM(system)
	}
	if err != nil {
		return fmt.Errorf("reading the system's CAs from %s: %w", systemFile, err)
	}
	if bundle != "" {
		bundle += "\n"
	}
	bundle += string(system)
	cm, err := kube.Find[corev1.ConfigMap](ctx, api, managedNamespace, bundleName)
	if err != nil {
		return err
	}
	if cm != nil {
		return fill(ctx, api, cm, bundle)
	}
	return api.Create(ctx, &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: managedNamespace, Name: bundleName, Annotations: map[string]string{ownerAnnotation: owner},
		},
		Data: map[string]string{bundleKey: bundle},
	})
}

// fill sets the bundle's key, and leaves the rest of the ConfigMap to its owner.
func fill(ctx context.Context, api client.Client, cm *corev1.ConfigMap, bundle string) error {
	if cm.Data[bundleKey] == bundle {
		return nil
	}
	patch := client.MergeFrom(cm.DeepCopy())
	cm.Data = labels.Merge(cm.Data, labels.Set{bundleKey: bundle})
	cm.Annotations = labels.Merge(labels.Set{ownerAnnotation: owner}, cm.Annotations)
	if err := api.Patch(ctx, cm, patch); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("writing the trusted CAs to ConfigMap %s/%s: %w", cm.Namespace, cm.Name, err)
	}
	return nil
}
