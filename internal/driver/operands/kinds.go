package operands

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cnoctl/cnoctl/internal/kube/apply"
)

// Kinds lists the kinds that are watched for drift and searched for objects
// to prune, in the order of pruning: a user goes before what it uses.
// CRDs are left out on purpose: deleting one deletes the users' objects with it.
func Kinds() []schema.GroupVersionKind {
	return slices.Concat(
		// A webhook that fails closed goes before its server.
		apply.V1Kinds("admissionregistration.k8s.io", "ValidatingWebhookConfiguration"),
		apply.V1Kinds("admissionregistration.k8s.io", "ValidatingAdmissionPolicyBinding", "ValidatingAdmissionPolicy"),
		apply.V1Kinds("flowcontrol.apiserver.k8s.io", "FlowSchema"),
		apply.V1Kinds("k8s.cni.cncf.io", "NetworkAttachmentDefinition"),
		apply.V1Kinds("monitoring.coreos.com", "ServiceMonitor", "PrometheusRule"),
		apply.V1Kinds("apps", "DaemonSet", "Deployment"),
		apply.V1Kinds("network.openshift.io", "NetNamespace", "ClusterNetwork"),
		apply.V1Kinds("network.operator.openshift.io", "OperatorPKI"),
		apply.V1Kinds("machineconfiguration.openshift.io", "MachineConfig"),
		apply.V1Kinds("networking.k8s.io", "NetworkPolicy"),
		apply.V1Kinds("rbac.authorization.k8s.io", "RoleBinding", "ClusterRoleBinding", "Role", "ClusterRole"),
		apply.V1Kinds("", "Service", "ConfigMap", "ServiceAccount", "ResourceQuota", "Namespace"),
	)
}
