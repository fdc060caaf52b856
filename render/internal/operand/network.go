package operand

import (
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// ServingCertAnnotation on a Service names a Secret for OpenShift's service CA to issue.
const ServingCertAnnotation = "service.beta.openshift.io/serving-cert-secret-name"

// Service selects the pods labelled app, and has that label itself.
func Service(namespace, name, app string, ports ...corev1.ServicePort) *corev1.Service {
	return &corev1.Service{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Service"},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{"app": app}},
		Spec:       corev1.ServiceSpec{Selector: map[string]string{"app": app}, Ports: ports},
	}
}

// ServicePort forwards a TCP port to the pods' target port.
func ServicePort(name string, port, target int32) corev1.ServicePort {
	return corev1.ServicePort{Name: name, Port: port, TargetPort: intstr.FromInt32(target), Protocol: corev1.ProtocolTCP}
}

// DefaultDeny cuts off a namespace's pods, except those on the host's network
// and those that have an Allow policy.
func DefaultDeny(namespace string) *networkingv1.NetworkPolicy {
	return &networkingv1.NetworkPolicy{
		TypeMeta:   metav1.TypeMeta{APIVersion: networkingv1.SchemeGroupVersion.String(), Kind: "NetworkPolicy"},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "default-deny"},
		Spec: networkingv1.NetworkPolicySpec{
			PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeIngress, networkingv1.PolicyTypeEgress},
		},
	}
}

// Allow lets the pods labelled app connect anywhere, and be reached on these TCP ports alone.
func Allow(namespace, name, app string, ports ...int32) *networkingv1.NetworkPolicy {
	policy := DefaultDeny(namespace)
	policy.Name = name
	policy.Spec.PodSelector.MatchLabels = map[string]string{"app": app}
	policy.Spec.Egress = []networkingv1.NetworkPolicyEgressRule{{}}
	for _, port := range ports {
		policy.Spec.Ingress = append(policy.Spec.Ingress, networkingv1.NetworkPolicyIngressRule{
			Ports: []networkingv1.NetworkPolicyPort{{Protocol: new(corev1.ProtocolTCP), Port: new(intstr.FromInt32(port))}},
		})
	}
	return policy
}
