package addon

import (
	"slices"

	securityv1 "github.com/openshift/api/security/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cnoctl/cnoctl/render/internal/operand"
)

// Confine returns the DaemonSet and, where pods need them, the SecurityContextConstraints
// that allow what its pods ask for. They are named after its ServiceAccount.
func (in Input) Confine(daemonSet *appsv1.DaemonSet) []operand.Object {
	if !in.Confined {
		return []operand.Object{daemonSet}
	}
	template := &daemonSet.Spec.Template
	account := operand.Account{Namespace: Namespace, Name: template.Spec.ServiceAccountName}
	template.Annotations[securityv1.RequiredSCCAnnotation] = account.Name
	use := operand.Verbs{"use"}.On(securityv1.GroupName, "securitycontextconstraints")
	use.ResourceNames = []string{account.Name}
	role := operand.Role(Namespace, account.Name+"-scc-use", use)
	return []operand.Object{constraints(account.Name, &template.Spec), role, operand.RoleBinding(Namespace, role.Name, role.Name, account.Subject()), daemonSet}
}

func constraints(name string, pod *corev1.PodSpec) *securityv1.SecurityContextConstraints {
	privileged := slices.ContainsFunc(slices.Concat(pod.InitContainers, pod.Containers), func(c corev1.Container) bool {
		return c.SecurityContext != nil && c.SecurityContext.Privileged != nil && *c.SecurityContext.Privileged
	})
	none := []corev1.Capability{}
	scc := &securityv1.SecurityContextConstraints{
		TypeMeta:   metav1.TypeMeta{APIVersion: securityv1.GroupVersion.String(), Kind: "SecurityContextConstraints"},
		ObjectMeta: metav1.ObjectMeta{Name: name},
		// The schema requires these, empty or not.
		Priority: new(int32(0)), AllowedCapabilities: none, DefaultAddCapabilities: none, RequiredDropCapabilities: none,
		Users: []string{}, Groups: []string{},

		AllowPrivilegedContainer: privileged,
		AllowHostNetwork:         pod.HostNetwork, AllowHostPorts: pod.HostNetwork, AllowHostPID: pod.HostPID,
		AllowHostDirVolumePlugin: slices.ContainsFunc(pod.Volumes, func(v corev1.Volume) bool { return v.HostPath != nil }),
		// The ServiceAccount's token is a projected volume.
		Volumes:            []securityv1.FSType{securityv1.FSTypeConfigMap, securityv1.FSTypeEmptyDir, securityv1.FSProjected},
		RunAsUser:          securityv1.RunAsUserStrategyOptions{Type: securityv1.RunAsUserStrategyMustRunAsNonRoot},
		SELinuxContext:     securityv1.SELinuxContextStrategyOptions{Type: securityv1.SELinuxStrategyMustRunAs},
		FSGroup:            securityv1.FSGroupStrategyOptions{Type: securityv1.FSGroupStrategyRunAsAny},
		SupplementalGroups: securityv1.SupplementalGroupsStrategyOptions{Type: securityv1.SupplementalGroupsStrategyRunAsAny},
	}
	if scc.AllowHostDirVolumePlugin {
		scc.Volumes = append(scc.Volumes, securityv1.FSTypeHostPath)
	}
	if privileged {
		scc.RunAsUser.Type, scc.SELinuxContext.Type = securityv1.RunAsUserStrategyRunAsAny, securityv1.SELinuxStrategyRunAsAny
	}
	return scc
}
