//go:build linux

package cluster

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	h "github.com/cnoctl/cnoctl/test/harness"
)

// crashLoop is the number of restarts during one wait at which a container fails the test.
// Some are usual: Multus exits whenever OVN-Kubernetes does.
const crashLoop = 6

// Await waits until something holds, for a time that Slowness multiplies. A crash loop ends the wait at once.
func (l *Lab) Await(what string, limit time.Duration, holds func() bool) {
	l.T.Helper()
	deadline := time.Now().Add(limit * time.Duration(l.options.Slowness))
	firstSeen := restartCounts{}
	for polls := 1; !holds(); polls++ {
		crashing := polls%10 == 0 && slices.ContainsFunc(l.Pods(), firstSeen.isCrashing)
		if crashing || time.Now().After(deadline) || l.bootFailed.Load() {
			l.T.Fatalf("never happened: %s\n%s", what, l.describe())
		}
		time.Sleep(250 * time.Millisecond)
	}
}

// Pods lists every pod.
func (l *Lab) Pods() []corev1.Pod {
	l.T.Helper()
	var pods corev1.PodList
	h.Must(l.T, l.Client.List(l.T.Context(), &pods))
	return pods.Items
}

func containersOf(pod corev1.Pod) []corev1.ContainerStatus {
	return slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
}

// restartCounts has the count at which each container was first seen, by pod and name.
type restartCounts map[[2]string]int32

func (first restartCounts) isCrashing(pod corev1.Pod) bool {
	return slices.ContainsFunc(containersOf(pod), func(c corev1.ContainerStatus) bool {
		key := [2]string{string(pod.UID), c.Name}
		if _, seen := first[key]; !seen {
			first[key] = c.RestartCount
		}
		return c.RestartCount-first[key] >= crashLoop
	})
}

// describe says what the operator reports, which containers are not ready and why, and what the kubelets last did.
func (l *Lab) describe() string {
	var text strings.Builder
	fmt.Fprintf(&text, "progressing: %s\ndegraded: %s\n", l.Condition("Progressing").Message, l.Condition("Degraded").Message)
	for _, pod := range slices.DeleteFunc(l.Pods(), func(pod corev1.Pod) bool { return isReady(&pod) }) {
		fmt.Fprintf(&text, "pod %s on %q is %s\n", pod.Name, pod.Spec.NodeName, pod.Status.Phase)
		for _, c := range containersOf(pod) {
			if last := c.LastTerminationState.Terminated; last != nil {
				fmt.Fprintf(&text, "  %s ended %d times, last with:\n%s\n", c.Name, c.RestartCount, lastLines(last.Message, 4))
			}
		}
	}
	for _, name := range Nodes {
		log, _ := os.ReadFile(filepath.Join(l.options.Logs, name, "kubelet.log")) // a node that never booted has none
		fmt.Fprintf(&text, "the kubelet of %s:\n%s\n", name, lastLines(string(log), 8))
	}
	return text.String() + "All logs are in " + l.options.Logs
}

func lastLines(text string, n int) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(0, len(lines)-n):], "\n")
}
