package nodetask

import (
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cnoctl/cnoctl/internal/names"
)

const (
	// holdLifetime ends the held pods of a run that was killed.
	holdLifetime = 6 * time.Hour
	// hostMount is where a script finds Job.HostPath, and the value of its variable HOST.
	hostMount = "/host"
)

// Job is one pod to run. Exactly one of Answered and Failed settles it.
type Job struct {
	Node string
	// Container names the container, and What names the pod in a message, as in "host probe".
	Container, What string

	// Script is run by bash, as root. It writes up to 4096 bytes to the file that REPORT names.
	Script string
	Env    []corev1.EnvVar
	// Hold takes the place of a script. The pod only holds an address, and stays until the run ends.
	Hold bool

	HostNetwork bool
	// Capabilities are all that the script has.
	Capabilities []corev1.Capability
	// HostPath, if set, is a directory of the host's that is mounted read-only, at the same path under HOST.
	HostPath string
	// Mounts are directories of the host's that the script finds at their own paths.
	Mounts []Mount

	// Answered hears the pod's answer. If it returns an error, such as "left an incomplete report", Failed is called.
	Answered func(Answer) error
	// Failed hears why there is no answer.
	Failed func(*NoAnswerError)

	state    jobState
	podName  string
	deadline time.Time
	// accepted is true if the API server took the pod.
	accepted   bool
	fault      string
	lacksImage bool
}

// Mount is a directory of the host's. It is read-only, and must exist, unless it is the script's Own.
type Mount struct {
	Name, Path string
	Own        bool
	// FollowsHost also shows what the host mounts there after the pod has started.
	FollowsHost bool
}

func (m Mount) volume() (corev1.Volume, corev1.VolumeMount) {
	source := &corev1.HostPathVolumeSource{Path: m.Path, Type: new(corev1.HostPathDirectory)}
	if m.Own {
		source.Type = new(corev1.HostPathDirectoryOrCreate)
	}
	mount := corev1.VolumeMount{Name: m.Name, MountPath: m.Path, ReadOnly: !m.Own}
	if m.FollowsHost {
		mount.MountPropagation = new(corev1.MountPropagationHostToContainer)
	}
	return corev1.Volume{Name: m.Name, VolumeSource: corev1.VolumeSource{HostPath: source}}, mount
}

// PeersEnv is the variable that gives a script the addresses of its peers, which are the map's keys.
func PeersEnv(peers map[string]string) corev1.EnvVar {
	return corev1.EnvVar{Name: "PEERS", Value: strings.Join(slices.Sorted(maps.Keys(peers)), " ")}
}

type jobState int

const (
	waiting jobState = iota
	active
	ended
)

// Answer is what a pod said, and where it ran.
type Answer struct {
	// Lines holds the fields of each line of the report.
	Lines [][]string
	// Simulated is true if a sandbox answered in the pod's place.
	Simulated     bool
	PodIP, HostIP string
}

// ReadReport splits the text that a script wrote.
func ReadReport(text string) (answer Answer) {
	for line := range strings.Lines(text) {
		fields := strings.Fields(line)
		switch {
		case len(fields) == 0:
		case fields[0] == "simulated":
			answer.Simulated = true
		default:
			answer.Lines = append(answer.Lines, fields)
		}
	}
	return answer
}

func answerOf(pod *corev1.Pod) (answer Answer) {
	if terminated := stateOf(pod).Terminated; terminated != nil {
		answer = ReadReport(terminated.Message)
	}
	answer.PodIP, answer.HostIP = pod.Status.PodIP, pod.Status.HostIP
	return answer
}

func (j *Job) hasAnswer(pod *corev1.Pod) bool {
	if j.Hold {
		return stateOf(pod).Running != nil && pod.Status.PodIP != "" && pod.Status.HostIP != ""
	}
	return stateOf(pod).Terminated != nil
}

func (r *Run) name() string { return r.task.Name + "-check-" + r.id }

func (r *Run) meta(name string) metav1.ObjectMeta {
	labels := map[string]string{taskLabel: r.task.Name, ownerLabel: string(r.options.Owner), runLabel: r.id}
	if r.task.RunLabel != "" {
		labels[r.task.RunLabel] = r.id
	}
	return metav1.ObjectMeta{Namespace: names.Namespace, Name: name, Labels: labels, OwnerReferences: r.expiry.owners()}
}

// policy lets a run's pods reach each other in a namespace that denies everything. It also marks the run as alive.
func (r *Run) policy() *networkingv1.NetworkPolicy {
	own := metav1.LabelSelector{MatchLabels: map[string]string{runLabel: r.id}}
	peers := []networkingv1.NetworkPolicyPeer{{PodSelector: &own}}
	return &networkingv1.NetworkPolicy{ObjectMeta: r.meta(r.name()), Spec: networkingv1.NetworkPolicySpec{
		PodSelector: own,
		PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeIngress, networkingv1.PolicyTypeEgress},
		Ingress:     []networkingv1.NetworkPolicyIngressRule{{From: peers}},
		Egress:      []networkingv1.NetworkPolicyEgressRule{{To: peers}},
	}}
}

func (r *Run) pod(job *Job) *corev1.Pod {
	lifetime := r.options.NodeTimeout
	if job.Hold {
		lifetime = holdLifetime
	}
	spec := PodSpec(job, r.options.Image)
	spec.ActiveDeadlineSeconds = new(int64(lifetime.Seconds()) + 1)
	return &corev1.Pod{ObjectMeta: r.meta(job.podName), Spec: spec}
}

// PodSpec is a job's pod, with no deadline. It has no token and no priority: it can read nothing from the API,
// and displaces nobody.
func PodSpec(job *Job, image string) corev1.PodSpec {
	container := corev1.Container{
		Name: job.Container, Image: image, ImagePullPolicy: corev1.PullIfNotPresent,
		Command:                  []string{"sleep", "infinity"},
		TerminationMessagePath:   corev1.TerminationMessagePathDefault,
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
		SecurityContext: &corev1.SecurityContext{
			// Kubernetes holds that SYS_ADMIN implies escalation.
			AllowPrivilegeEscalation: new(slices.Contains(job.Capabilities, "SYS_ADMIN")), ReadOnlyRootFilesystem: new(true),
			Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}, Add: job.Capabilities},
		},
	}
	if !job.Hold {
		container.Command = []string{"bash", "-c", job.Script}
		container.Env = append(container.Env, job.Env...)
		container.Env = append(container.Env, corev1.EnvVar{Name: "REPORT", Value: container.TerminationMessagePath})
		// Kubernetes gives an added capability to root alone.
		container.SecurityContext.RunAsUser = new(int64(0))
	}
	var volumes []corev1.Volume
	if job.HostPath != "" {
		volume, mount := Mount{Name: "host", Path: job.HostPath}.volume()
		mount.MountPath = path.Join(hostMount, job.HostPath)
		volumes, container.VolumeMounts = append(volumes, volume), append(container.VolumeMounts, mount)
		container.Env = append(container.Env, corev1.EnvVar{Name: "HOST", Value: hostMount})
	}
	for _, m := range job.Mounts {
		volume, mount := m.volume()
		volumes, container.VolumeMounts = append(volumes, volume), append(container.VolumeMounts, mount)
	}
	if len(volumes) > 0 {
		// SELinux keeps an ordinary container from the host's files.
		container.SecurityContext.SELinuxOptions = &corev1.SELinuxOptions{Type: "spc_t"}
	}
	return corev1.PodSpec{
		NodeName: job.Node, HostNetwork: job.HostNetwork,
		Tolerations:   []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
		RestartPolicy: corev1.RestartPolicyNever,
		// With no grace, a pod on a dead node is deleted too.
		TerminationGracePeriodSeconds: new(int64(0)),
		AutomountServiceAccountToken:  new(false), EnableServiceLinks: new(false),
		Containers: []corev1.Container{container}, Volumes: volumes,
	}
}
