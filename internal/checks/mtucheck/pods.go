package mtucheck

import (
	"cmp"
	_ "embed" // the probe
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cnoctl/cnoctl/internal/names"
)

// script needs only what OVN-Kubernetes' image has, which is on every node already.
//
//go:embed probe.sh
var script string

const (
	// runLabel marks all that a run makes, with its ID.
	runLabel = "cnoctl.io/mtu-check"
	// targetLifetime ends the target pods of a run that was killed.
	targetLifetime = 6 * time.Hour
)

func (r *run) meta(suffix string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: names.Namespace, Name: "mtu-check-" + r.id + suffix, Labels: map[string]string{runLabel: r.id}}
}

// policy lets a run's pods reach each other in a namespace that denies everything.
func (r *run) policy() *networkingv1.NetworkPolicy {
	own := metav1.LabelSelector{MatchLabels: map[string]string{runLabel: r.id}}
	peers := []networkingv1.NetworkPolicyPeer{{PodSelector: &own}}
	return &networkingv1.NetworkPolicy{ObjectMeta: r.meta(""), Spec: networkingv1.NetworkPolicySpec{
		PodSelector: own,
		PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeIngress, networkingv1.PolicyTypeEgress},
		Ingress:     []networkingv1.NetworkPolicyIngressRule{{From: peers}},
		Egress:      []networkingv1.NetworkPolicyEgressRule{{To: peers}},
	}}
}

// pod has no token, no volume and no priority: it can read nothing of the cluster's, and displaces nobody.
func (r *run) pod(node, container string, lifetime time.Duration, command ...string) *corev1.Pod {
	r.made++
	return &corev1.Pod{ObjectMeta: r.meta(fmt.Sprintf("-%d", r.made)), Spec: corev1.PodSpec{
		NodeName: node, Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
		RestartPolicy: corev1.RestartPolicyNever, ActiveDeadlineSeconds: new(int64(lifetime.Seconds()) + 1),
		// With no grace, a pod on a dead node is deleted too.
		TerminationGracePeriodSeconds: new(int64(0)),
		AutomountServiceAccountToken:  new(false), EnableServiceLinks: new(false),
		Containers: []corev1.Container{{
			Name: container, Image: r.Image, ImagePullPolicy: corev1.PullIfNotPresent, Command: command,
			TerminationMessagePath: corev1.TerminationMessagePathDefault, TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
			SecurityContext: &corev1.SecurityContext{
				AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true),
				Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
			},
		}},
	}}
}

// targetPod only holds an address, at which the kernel answers pings.
func (r *run) targetPod(node string) *corev1.Pod {
	return r.pod(node, "target", targetLifetime, "sleep", "infinity")
}

func (r *run) probePod(node string, l layer, peers map[string]string) *corev1.Pod {
	pod := r.pod(node, "probe", r.NodeTimeout, "bash", "-c", script)
	pod.Spec.HostNetwork = l == hostLayer
	container := &pod.Spec.Containers[0]
	container.Env = []corev1.EnvVar{
		{Name: "PEERS", Value: strings.Join(slices.Sorted(maps.Keys(peers)), " ")},
		{Name: "REPORT", Value: container.TerminationMessagePath},
	}
	// Ping may need a raw socket, and Kubernetes gives an added capability to root alone.
	container.SecurityContext.RunAsUser = new(int64(0))
	container.SecurityContext.Capabilities.Add = []corev1.Capability{"NET_RAW"}
	return pod
}

// failure says why a pod will never do its work; nil while it still may.
func failure(pod *corev1.Pod) error {
	hopeless := []string{"ImagePullBackOff", "InvalidImageName", "CreateContainerError", "CreateContainerConfigError"}
	switch state := stateOf(pod); {
	case state.Terminated != nil && state.Terminated.ExitCode != 0:
		return fmt.Errorf("ended with status %d: %.200s", state.Terminated.ExitCode, oneLine(cmp.Or(state.Terminated.Message, state.Terminated.Reason)))
	case pod.Status.Phase == corev1.PodFailed:
		return fmt.Errorf("failed: %.200s", oneLine(pod.Status.Reason+" "+pod.Status.Message))
	case state.Waiting != nil && slices.Contains(hopeless, state.Waiting.Reason):
		return fmt.Errorf("cannot start: %.200s", oneLine(state.Waiting.Reason+" "+state.Waiting.Message))
	case pod.DeletionTimestamp != nil:
		return errDeleted
	}
	return nil
}

var errDeleted = errors.New("was deleted, as by a drain")

func stateOf(pod *corev1.Pod) corev1.ContainerState {
	if len(pod.Status.ContainerStatuses) == 0 {
		return corev1.ContainerState{}
	}
	return pod.Status.ContainerStatuses[0].State
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
