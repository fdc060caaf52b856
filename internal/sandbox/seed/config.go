package seed

import (
	"cmp"
	"strconv"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

func configObjects(spec Spec, now time.Time) ([]client.Object, error) {
	install, err := installConfig(spec)
	if err != nil {
		return nil, err
	}
	network, err := clusterConfig(&spec.ClusterConfig)
	if err != nil {
		return nil, err
	}
	objects := []client.Object{
		infrastructure(spec), featureGate(spec.Version), clusterVersion(spec.Version, clusterID(spec), now),
		&configv1.Proxy{ObjectMeta: named("cluster")},
		&configv1.APIServer{ObjectMeta: named("cluster")},
		network,
		configMap("kube-system", "cluster-config-v1", "install-config", install),
		configMap("kube-system", "bootstrap", "status", "complete"),
		configMap("openshift-network-operator", "mtu", "mtu", strconv.Itoa(spec.HostMTU)),
	}
	if spec.OperatorConfig != nil {
		config := &operv1.Network{ObjectMeta: named("cluster"), Spec: *spec.OperatorConfig.DeepCopy()}
		config.Spec.ManagementState = cmp.Or(config.Spec.ManagementState, operv1.Managed)
		objects = append(objects, config)
	}
	return objects, nil
}

// clusterConfig leaves out the empty placements that the Go type spells out, where the API server would refuse them.
func clusterConfig(spec *configv1.NetworkSpec) (client.Object, error) {
	network := &configv1.Network{ObjectMeta: named("cluster"), Spec: *spec.DeepCopy()}
	if spec.NetworkDiagnostics.Mode != configv1.NetworkDiagnosticsDisabled {
		return network, nil
	}
	network.SetGroupVersionKind(configv1.GroupVersion.WithKind("Network"))
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(network)
	unstructured.RemoveNestedField(fields, "spec", "networkDiagnostics", "sourcePlacement")
	unstructured.RemoveNestedField(fields, "spec", "networkDiagnostics", "targetPlacement")
	return &unstructured.Unstructured{Object: fields}, err
}

func configMap(namespace, name, key, value string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Data: map[string]string{key: value}}
}

func installConfig(spec Spec) (string, error) {
	var config struct {
		APIVersion   string `json:"apiVersion"`
		ControlPlane struct {
			Replicas int `json:"replicas"`
		} `json:"controlPlane"`
		Networking struct {
			NetworkType    string                         `json:"networkType"`
			ClusterNetwork []configv1.ClusterNetworkEntry `json:"clusterNetwork"`
			ServiceNetwork []string                       `json:"serviceNetwork"`
		} `json:"networking"`
	}
	config.APIVersion, config.ControlPlane.Replicas = "v1", spec.Masters
	config.Networking.NetworkType = spec.ClusterConfig.NetworkType
	config.Networking.ClusterNetwork = spec.ClusterConfig.ClusterNetwork
	config.Networking.ServiceNetwork = spec.ClusterConfig.ServiceNetwork
	text, err := yaml.Marshal(config)
	return string(text), err
}

func infrastructure(spec Spec) *configv1.Infrastructure {
	topology := func(nodes int) configv1.TopologyMode {
		if nodes == 1 {
			return configv1.SingleReplicaTopologyMode
		}
		return configv1.HighlyAvailableTopologyMode
	}
	infra := &configv1.Infrastructure{
		ObjectMeta: named("cluster"),
		Spec:       configv1.InfrastructureSpec{PlatformSpec: configv1.PlatformSpec{Type: spec.Platform}},
		Status: configv1.InfrastructureStatus{
			InfrastructureName:     "sandbox",
			PlatformStatus:         &configv1.PlatformStatus{Type: spec.Platform},
			APIServerURL:           "https://api.sandbox.invalid:6443",
			APIServerInternalURL:   "https://api-int.sandbox.invalid:6443",
			ControlPlaneTopology:   topology(spec.Masters),
			InfrastructureTopology: topology(cmp.Or(spec.Workers, spec.Masters)),
		},
	}
	if spec.Templates.Arbiter {
		infra.Status.ControlPlaneTopology = configv1.HighlyAvailableArbiterMode
	}
	if spec.Hosted {
		infra.Status.ControlPlaneTopology = configv1.ExternalTopologyMode
	}
	return infra
}

// featureGate lists the gates that the stock operator asks about; it panics on an unlisted one.
func featureGate(version string) *configv1.FeatureGate {
	details := configv1.FeatureGateDetails{Version: version}
	for _, gate := range []configv1.FeatureGateName{
		"ConfigurablePKI", "DNSNameResolver", "EVPN", "NetworkConnect", "NetworkObservabilityInstall", "OVNObservability", "ShortCertRotation",
	} {
		details.Disabled = append(details.Disabled, configv1.FeatureGateAttributes{Name: gate})
	}
	return &configv1.FeatureGate{ObjectMeta: named("cluster"), Status: configv1.FeatureGateStatus{FeatureGates: []configv1.FeatureGateDetails{details}}}
}

func clusterID(spec Spec) configv1.ClusterID {
	if spec.Layout != nil && spec.Layout.ClusterID != "" {
		return configv1.ClusterID(spec.Layout.ClusterID)
	}
	return "00000000-0000-4000-8000-000000000000"
}

func clusterVersion(version string, id configv1.ClusterID, now time.Time) *configv1.ClusterVersion {
	image, at := "registry.invalid/release:"+version, metav1.NewTime(now)
	return &configv1.ClusterVersion{
		ObjectMeta: named("version"),
		Spec:       configv1.ClusterVersionSpec{ClusterID: id},
		Status: configv1.ClusterVersionStatus{
			ObservedGeneration: 1,
			Desired:            configv1.Release{Version: version, Image: image},
			History:            []configv1.UpdateHistory{{State: configv1.CompletedUpdate, StartedTime: at, CompletionTime: &at, Version: version, Image: image}},
			Conditions:         healthy(now),
		},
	}
}

func healthy(now time.Time) []configv1.ClusterOperatorStatusCondition {
	return []configv1.ClusterOperatorStatusCondition{
		condition(configv1.OperatorAvailable, configv1.ConditionTrue, now),
		condition(configv1.OperatorProgressing, configv1.ConditionFalse, now),
		condition(configv1.OperatorUpgradeable, configv1.ConditionTrue, now),
	}
}
