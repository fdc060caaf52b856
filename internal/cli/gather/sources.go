package gather

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cnoctl/cnoctl/internal/names"
)

const (
	configGroup   = "config.openshift.io"
	operatorGroup = "operator.openshift.io"
	machineGroup  = "machineconfiguration.openshift.io"
	mcoNamespace  = "openshift-machine-config-operator"
)

// source is one kind of object to save.
type source struct {
	kind     schema.GroupVersionKind
	resource string
	// namespace is empty for all of them, and for a kind that has none.
	namespace string
	// only, if set, names the objects to save.
	only []string
}

func kindIn(group, kind, resource string) source {
	return source{kind: schema.GroupVersionKind{Group: group, Version: "v1", Kind: kind}, resource: resource}
}

func (s source) in(namespace string, only ...string) source {
	s.namespace, s.only = namespace, only
	return s
}

func (s source) String() string {
	text := schema.GroupResource{Group: s.kind.Group, Resource: s.resource}.String()
	if s.namespace != "" {
		text += " in namespace " + s.namespace
	}
	return text
}

// These are also read for an Outline.
func clusterVersions() source  { return kindIn(configGroup, "ClusterVersion", "clusterversions") }
func clusterOperators() source { return kindIn(configGroup, "ClusterOperator", "clusteroperators") }
func infrastructures() source  { return kindIn(configGroup, "Infrastructure", "infrastructures") }
func clusterConfigs() source   { return kindIn(configGroup, "Network", "networks") }
func operatorConfigs() source  { return kindIn(operatorGroup, "Network", "networks") }
func pools() source            { return kindIn(machineGroup, "MachineConfigPool", "machineconfigpools") }
func nodes() source            { return kindIn("", "Node", "nodes") }
func budgets() source          { return kindIn("policy", "PodDisruptionBudget", "poddisruptionbudgets") }
func configMaps() source       { return kindIn("", "ConfigMap", "configmaps") }

// sources lists all that is read. ConfigMaps are read by name, since people keep credentials in them too.
func sources() []source {
	all := []source{
		clusterVersions(),
		clusterOperators(),
		infrastructures(),
		kindIn(configGroup, "FeatureGate", "featuregates"),
		clusterConfigs(),
		kindIn(configGroup, "Proxy", "proxies"),
		operatorConfigs(),
		kindIn(operatorGroup, "MachineConfiguration", "machineconfigurations"),
		pools(),
		kindIn(machineGroup, "MachineConfig", "machineconfigs"),
		kindIn(machineGroup, "ControllerConfig", "controllerconfigs"),
		nodes(),
		budgets(),
		kindIn("k8s.cni.cncf.io", "NetworkAttachmentDefinition", "network-attachment-definitions"),
		kindIn("k8s.ovn.org", "UserDefinedNetwork", "userdefinednetworks"),
		kindIn("k8s.ovn.org", "ClusterUserDefinedNetwork", "clusteruserdefinednetworks"),
		kindIn("nmstate.io", "NodeNetworkConfigurationPolicy", "nodenetworkconfigurationpolicies"),
		kindIn("networkaddonsoperator.network.kubevirt.io", "NetworkAddonsConfig", "networkaddonsconfigs"),
		kindIn("coordination.k8s.io", "Lease", "leases").in(names.Namespace),
		configMaps().in(names.Namespace,
			names.AppliedConfigMap, names.JournalConfigMap, names.BootsConfigMap, names.HostMTUConfigMap),
		configMaps().in(names.OVNNamespace, names.OVNConfig),
		configMaps().in(names.AddonsNamespace, names.AddonsRecord),
	}
	namespaces := []string{
		names.Namespace, names.OVNNamespace, names.SDNNamespace, names.MultusNamespace, names.NodeIdentityNamespace,
		names.DiagnosticsNamespace, names.KubeProxyNamespace, names.AddonsNamespace, mcoNamespace,
	}
	for _, namespace := range namespaces {
		all = append(all,
			kindIn("apps", "DaemonSet", "daemonsets").in(namespace),
			kindIn("apps", "Deployment", "deployments").in(namespace),
			kindIn("", "Pod", "pods").in(namespace),
			kindIn("", "Event", "events").in(namespace),
		)
	}
	return append(all, kindIn("", "Namespace", "namespaces").in("", namespaces...))
}
