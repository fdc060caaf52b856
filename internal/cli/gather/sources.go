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

// sources lists all that is read. ConfigMaps are read by name, since people keep credentials in them too.
func sources() []source {
	configMaps := kindIn("", "ConfigMap", "configmaps")
	all := []source{
		kindIn(configGroup, "ClusterVersion", "clusterversions"),
		kindIn(configGroup, "ClusterOperator", "clusteroperators"),
		kindIn(configGroup, "Infrastructure", "infrastructures"),
		kindIn(configGroup, "FeatureGate", "featuregates"),
		kindIn(configGroup, "Network", "networks"),
		kindIn(configGroup, "Proxy", "proxies"),
		kindIn(operatorGroup, "Network", "networks"),
		kindIn(operatorGroup, "MachineConfiguration", "machineconfigurations"),
		kindIn(machineGroup, "MachineConfigPool", "machineconfigpools"),
		kindIn(machineGroup, "MachineConfig", "machineconfigs"),
		kindIn(machineGroup, "ControllerConfig", "controllerconfigs"),
		kindIn("", "Node", "nodes"),
		kindIn("policy", "PodDisruptionBudget", "poddisruptionbudgets"),
		kindIn("k8s.cni.cncf.io", "NetworkAttachmentDefinition", "network-attachment-definitions"),
		kindIn("k8s.ovn.org", "UserDefinedNetwork", "userdefinednetworks"),
		kindIn("k8s.ovn.org", "ClusterUserDefinedNetwork", "clusteruserdefinednetworks"),
		kindIn("nmstate.io", "NodeNetworkConfigurationPolicy", "nodenetworkconfigurationpolicies"),
		kindIn("networkaddonsoperator.network.kubevirt.io", "NetworkAddonsConfig", "networkaddonsconfigs"),
		kindIn("coordination.k8s.io", "Lease", "leases").in(names.Namespace),
		configMaps.in(names.Namespace,
			names.AppliedConfigMap, names.JournalConfigMap, names.BootsConfigMap, names.HostMTUConfigMap),
		configMaps.in(names.OVNNamespace, names.OVNConfig),
		configMaps.in(names.AddonsNamespace, names.AddonsRecord),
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
