package ovn

import (
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/render/internal/operand"
)

// policy keeps users from changing what ovnkube reads only once, or owns.
type policy struct {
	// name and binding are stock's, so that a takeover leaves no second copy.
	name, binding   string
	group, resource string
	operations      []admissionv1.OperationType
	checks          []admissionv1.Validation
}

func admissionPolicies() []operand.Object {
	const (
		primaryNetwork = "k8s.ovn.org/primary-user-defined-network"
		defaultNetwork = "v1.multus-cni.io/default-network"
		egressMark     = "k8s.ovn.org/egressip-mark"
		clusterManager = "system:serviceaccount:" + names.OVNNamespace + ":" + names.OVNControlPlaneServiceAccount
	)
	update := []admissionv1.OperationType{admissionv1.Update}
	write := []admissionv1.OperationType{admissionv1.Create, admissionv1.Update}
	// These give an optional value, which is empty if the key or the whole map is missing.
	label := func(of, key string) string { return fmt.Sprintf("%s.metadata.?labels[?'%s']", of, key) }
	annotation := func(of, key string) string { return fmt.Sprintf("%s.metadata.?annotations[?'%s']", of, key) }
	mark, oldMark := annotation("object", egressMark), annotation("oldObject", egressMark)
	return slices.Concat(
		policy{
			name: "user-defined-networks-namespace-label", binding: "user-defined-networks-namespace-label-binding",
			resource: "namespaces", operations: update,
			checks: []admissionv1.Validation{{
				Expression: label("object", primaryNetwork) + ".hasValue() == " + label("oldObject", primaryNetwork) + ".hasValue()",
				Message:    "a namespace keeps the primary network that it was made with; for another, make a new one with or without the label " + primaryNetwork,
			}},
		}.objects(),
		policy{
			name: "default-network-annotation", binding: "default-network-annotation-binding",
			resource: "pods", operations: update,
			checks: []admissionv1.Validation{{
				Expression: annotation("object", defaultNetwork) + " == " + annotation("oldObject", defaultNetwork),
				Message:    "a pod keeps the " + defaultNetwork + " that it was made with; make a new pod",
			}},
		}.objects(),
		policy{
			name: "egressip-mark-annotation-validation", binding: "egressip-mark-annotation-validation-binding",
			group: ovnGroup, resource: "egressips", operations: write,
			checks: []admissionv1.Validation{{
				Expression: fmt.Sprintf("request.operation == 'CREATE' ? !%[1]s.hasValue() : %[1]s == %[2]s || !%[2]s.hasValue() && request.userInfo.username == '%[3]s'",
					mark, oldMark, clusterManager),
				Message: "OVN-Kubernetes sets " + egressMark + " once, and nobody else may; leave that annotation as it is",
			}},
		}.objects(),
		policy{
			name: "servicecidrs.openshift.io", binding: "servicecidrs-binding",
			group: "networking.k8s.io", resource: "servicecidrs", operations: write,
			checks: []admissionv1.Validation{{
				Expression: "request.userInfo.username == 'system:apiserver'",
				Message:    "OVN-Kubernetes routes only the cluster config's serviceNetwork, so only the API server may write a ServiceCIDR",
			}},
		}.objects(),
	)
}

// objects are optional, because an API server before 1.30 lacks their kinds.
func (p policy) objects() []operand.Object {
	kind := func(kind string) metav1.TypeMeta {
		return metav1.TypeMeta{APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: kind}
	}
	writes := admissionv1.RuleWithOperations{
		Operations: p.operations,
		Rule:       admissionv1.Rule{APIGroups: []string{p.group}, APIVersions: []string{"v1"}, Resources: []string{p.resource}},
	}
	return []operand.Object{
		operand.Marked(&admissionv1.ValidatingAdmissionPolicy{
			TypeMeta: kind("ValidatingAdmissionPolicy"), ObjectMeta: metav1.ObjectMeta{Name: p.name},
			Spec: admissionv1.ValidatingAdmissionPolicySpec{
				MatchConstraints: &admissionv1.MatchResources{ResourceRules: []admissionv1.NamedRuleWithOperations{{RuleWithOperations: writes}}},
				Validations:      p.checks,
			},
		}, names.IgnoreErrorsAnnotation),
		operand.Marked(&admissionv1.ValidatingAdmissionPolicyBinding{
			TypeMeta: kind("ValidatingAdmissionPolicyBinding"), ObjectMeta: metav1.ObjectMeta{Name: p.binding},
			Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{PolicyName: p.name, ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny}},
		}, names.IgnoreErrorsAnnotation),
	}
}
