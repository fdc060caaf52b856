package seed

import (
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The render controller ignores a ControllerConfig of another version than its own.
const (
	versionAnnotation = "machineconfiguration.openshift.io/generated-by-version"
	// unstampedVersion is that of an MCO built with plain go build.
	unstampedVersion = "v0.0.0-was-not-built-properly"
)

// equipForRealControllers fills in what the MCO's templates read from the ControllerConfig,
// and returns the other objects that its controllers need. Nothing in them leads anywhere.
func equipForRealControllers(config *mcfgv1.ControllerConfig, spec Spec) []client.Object {
	image := func(name string) string {
		return "registry.invalid/" + strings.ToLower(name) + "@sha256:" + strings.Repeat("0", 64)
	}
	pullSecret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: "openshift-config", Name: "pull-secret"},
		Type:       corev1.SecretTypeDockerConfigJson,
		Data:       map[string][]byte{corev1.DockerConfigJsonKey: []byte(`{"auths":{}}`)},
	}
	infra := infrastructure(spec)
	infra.SetGroupVersionKind(configv1.GroupVersion.WithKind("Infrastructure")) // an embedded object must name its kind

	metav1.SetMetaDataAnnotation(&config.ObjectMeta, versionAnnotation, unstampedVersion)
	config.Spec.Infra, config.Spec.ClusterDNSIP = infra, "172.30.0.10"
	config.Spec.PullSecret = &corev1.ObjectReference{Namespace: pullSecret.Namespace, Name: pullSecret.Name}
	config.Spec.ReleaseImage, config.Spec.BaseOSContainerImage = image("release"), image("os")
	config.Spec.BaseOSExtensionsContainerImage = image("os-extensions")
	for _, key := range []string{
		"apiServerWatcherKey", "baremetalRuntimeCfgImage", "corednsImage", "dockerRegistryImage", "haproxyImage",
		"infraImageKey", "keepalivedImage", "kubeRbacProxyImage", "machineConfigOperator",
	} {
		config.Spec.Images[key] = image(key)
	}
	return []client.Object{
		pullSecret,
		// The node controller takes the worker role from masters that this does not call schedulable.
		&configv1.Scheduler{ObjectMeta: named("cluster"), Spec: configv1.SchedulerSpec{MastersSchedulable: spec.Workers == 0}},
	}
}
