package hack_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	h "github.com/cnoctl/cnoctl/test/harness"
)

type serviceMonitor struct {
	Metadata metav1.ObjectMeta
	Spec     struct {
		Selector  metav1.LabelSelector
		Endpoints []struct {
			Port      string
			TLSConfig struct{ ServerName string }
		}
	}
}

func firstOfKind[T any](t *testing.T, stream, kind string) (obj T) {
	t.Helper()
	for document := range strings.SplitSeq(stream, "\n---\n") {
		if strings.Contains(document, "\nkind: "+kind+"\n") {
			h.Must(t, yaml.Unmarshal([]byte(document), &obj))
			return obj
		}
	}
	t.Fatalf("no %s in:\n%s", kind, stream)
	return obj
}

func TestTheServiceMonitorLeadsToThePortAndCertificateThatThePodServes(t *testing.T) {
	for _, mode := range []string{"operator", "drive-stock"} {
		t.Run(mode, func(t *testing.T) {
			d := newDesk(t)
			workload := d.run(0, "kubectl", "kustomize", inRepository(t, "manifests/"+mode))
			monitoring := d.run(0, "kubectl", "kustomize", inRepository(t, "manifests/monitoring/"+mode))
			monitor, service := firstOfKind[serviceMonitor](t, monitoring, "ServiceMonitor"), firstOfKind[corev1.Service](t, workload, "Service")
			pod := firstOfKind[appsv1.Deployment](t, workload, "Deployment").Spec.Template
			endpoint, container := monitor.Spec.Endpoints[0], pod.Spec.Containers[0]

			h.Equal(t, "the namespace's label", firstOfKind[corev1.Namespace](t, workload, "Namespace").Labels["openshift.io/cluster-monitoring"], "true")
			h.Equal(t, "who may discover the pod", firstOfKind[rbacv1.RoleBinding](t, monitoring, "RoleBinding").Subjects[0].Namespace, "openshift-monitoring")
			h.Equal(t, "the monitor's namespace", monitor.Metadata.Namespace, service.Namespace)
			h.Equal(t, "the monitor selects the Service", labels.SelectorFromSet(monitor.Spec.Selector.MatchLabels).Matches(labels.Set(service.Labels)), true)
			h.Equal(t, "the Service selects the pod", labels.SelectorFromSet(service.Spec.Selector).Matches(labels.Set(pod.Labels)), true)
			h.Equal(t, "the name in the certificate", endpoint.TLSConfig.ServerName, service.Name+"."+service.Namespace+".svc")
			h.Equal(t, "the Service's port", endpoint.Port, service.Spec.Ports[0].Name)
			h.Equal(t, "the pod's port", service.Spec.Ports[0].TargetPort.StrVal, container.Ports[0].Name)

			volume := pod.Spec.Volumes[slices.IndexFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Secret != nil })]
			mount := container.VolumeMounts[slices.IndexFunc(container.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == volume.Name })]
			h.Equal(t, "the Secret", *volume.Secret, corev1.SecretVolumeSource{
				SecretName: service.Annotations["service.beta.openshift.io/serving-cert-secret-name"], Optional: new(true),
			})
			h.Contains(t, strings.Join(slices.Concat(container.Command, container.Args), " "),
				fmt.Sprintf("--metrics-bind-address=:%d ", container.Ports[0].ContainerPort), "--metrics-cert-dir="+mount.MountPath+" ")
		})
	}
}
