package hostmtu

import (
	"cmp"
	"fmt"
	"math"
	"net/url"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/names"
)

const jobName = "mtu-prober"

// Job is what the operator's environment says about the prober's Job.
type Job struct {
	// Image is the operator's own.
	Image string
	// APIServerHost and APIServerPort override the Infrastructure's internal address.
	APIServerHost, APIServerPort string
}

func objectMeta() metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: names.Namespace, Name: jobName}
}

func access() []client.Object {
	return []client.Object{
		&corev1.ServiceAccount{ObjectMeta: objectMeta()},
		&rbacv1.Role{ObjectMeta: objectMeta(), Rules: []rbacv1.PolicyRule{
			{APIGroups: []string{""}, Resources: []string{"configmaps"}, Verbs: []string{"create"}},
			{
				APIGroups: []string{""}, Resources: []string{"configmaps"}, Verbs: []string{"patch"},
				ResourceNames: []string{names.HostMTUConfigMap},
			},
		}},
		&rbacv1.RoleBinding{
			ObjectMeta: objectMeta(),
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: jobName},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: names.Namespace, Name: jobName}},
		},
	}
}

// build returns a Job that can run before there is a pod network.
func (j Job) build(infrastructure configv1.InfrastructureStatus) (*batchv1.Job, error) {
	internal, err := url.Parse(infrastructure.APIServerInternalURL)
	if err != nil {
		return nil, fmt.Errorf("reading the infrastructure's apiServerInternalURI: %w", err)
	}
	pod := corev1.PodSpec{
		HostNetwork: true, ServiceAccountName: jobName, RestartPolicy: corev1.RestartPolicyOnFailure,
		PriorityClassName: "system-cluster-critical", NodeSelector: map[string]string{corev1.LabelOSStable: "linux"},
		Containers: []corev1.Container{{
			Name: "prober", Image: j.Image,
			Command: []string{
				"/usr/bin/cluster-network-operator", "probe-mtu",
				"--namespace=" + names.Namespace, "--name=" + names.HostMTUConfigMap,
			},
			Env: []corev1.EnvVar{
				{Name: "KUBERNETES_SERVICE_HOST", Value: cmp.Or(j.APIServerHost, internal.Hostname())},
				{Name: "KUBERNETES_SERVICE_PORT", Value: cmp.Or(j.APIServerPort, internal.Port(), "443")},
			},
			Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{
				corev1.ResourceCPU: resource.MustParse("10m"), corev1.ResourceMemory: resource.MustParse("20Mi"),
			}},
			TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
		}},
	}
	for _, taint := range []string{"node-role.kubernetes.io/master", corev1.TaintNodeNotReady, corev1.TaintNodeNetworkUnavailable} {
		pod.Tolerations = append(pod.Tolerations, corev1.Toleration{
			Key: taint, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule,
		})
	}
	// It never gives up, so the install goes on by itself once the cause is put right.
	spec := batchv1.JobSpec{BackoffLimit: new(int32(math.MaxInt32)), Template: corev1.PodTemplateSpec{Spec: pod}}
	return &batchv1.Job{ObjectMeta: objectMeta(), Spec: spec}, nil
}

func outdated(present, wanted *batchv1.Job) bool {
	have, want := present.Spec.Template.Spec.Containers, wanted.Spec.Template.Spec.Containers
	return !slices.EqualFunc(have, want, func(a, b corev1.Container) bool {
		return a.Image == b.Image && slices.Equal(a.Env, b.Env)
	})
}
