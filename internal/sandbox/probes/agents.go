package probes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/sandbox/oracle"
	"github.com/cnoctl/cnoctl/internal/sandbox/sim"
)

// The containers of the pod agent, and the status of a process that was killed.
const (
	sweepContainer, watchContainer = "sweep", "watch"
	killed                         = 137
)

// process is one run of the pod agent's script. It ends when its node has had another reboot, or another kill.
type process struct {
	reboots, kills int
	started        time.Time
}

func isAgent(pod *corev1.Pod) bool {
	return runs(pod, sweepContainer) || isWatcher(pod)
}

func isWatcher(pod *corev1.Pod) bool { return runs(pod, watchContainer) }

func runs(pod *corev1.Pod, container string) bool {
	return len(pod.Spec.Containers) > 0 && pod.Spec.Containers[0].Name == container
}

func hasEnded(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// runAgents moves the pod agent's pods on. A kubelet that is out of touch reports nothing, and its watcher goes on working.
func (k *Kubelets) runAgents(ctx context.Context, pass *sim.Pass, pods []*corev1.Pod) error {
	nodes, err := sim.Nodes(ctx, k.env.Client)
	if err != nil {
		return err
	}
	truths, onNode := k.ledger.Truths(), map[string][]*corev1.Pod{}
	before := k.processes
	k.processes = map[types.UID]process{}
	for _, pod := range pods {
		onNode[pod.Spec.NodeName] = append(onNode[pod.Spec.NodeName], pod)
		if p, known := before[pod.UID]; known {
			k.processes[pod.UID] = p
		}
	}
	var errs []error
	k.anyWatched = false
	for _, node := range nodes {
		truth := truths[node.Name]
		if sim.KubeletRuns(node) && truth.Running {
			truth.Watched = false
			for _, pod := range onNode[node.Name] {
				watches, err := k.runAgent(ctx, pass, pod, truth)
				truth.Watched, errs = truth.Watched || watches, append(errs, err)
			}
			k.ledger.SetWatched(node.Name, truth.Watched)
		}
		k.anyWatched = k.anyWatched || truth.Watched
	}
	k.ledger.Watch(func(made time.Time) bool { return pass.Reached(made.Add(k.env.Delays.Watcher)) })
	return errors.Join(errs...)
}

// runAgent reports whether the pod is a watcher at work.
func (k *Kubelets) runAgent(ctx context.Context, pass *sim.Pass, pod *corev1.Pod, truth oracle.Truth) (watches bool, err error) {
	node := pod.Spec.NodeName
	if pod.DeletionTimestamp != nil {
		return false, client.IgnoreNotFound(k.env.Client.Delete(ctx, pod.DeepCopy(), client.GracePeriodSeconds(0)))
	}
	fresh := process{reboots: truth.Reboots, kills: pass.AgentKills[node], started: pass.Now}
	p, known := k.processes[pod.UID]
	dead := known && (p.reboots != fresh.reboots || p.kills != fresh.kills)
	switch {
	case dead && pod.Spec.RestartPolicy == corev1.RestartPolicyNever:
		return false, k.end(ctx, pod, killed, "")
	case dead:
		k.processes[pod.UID] = fresh
		pass.Reached(fresh.started.Add(k.env.Delays.Agent))
		return false, k.post(ctx, pod, pod.Status.Phase, corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: killed}})
	case !known && pass.StuckPods[node]:
		return false, nil
	case !known:
		p, k.processes[pod.UID] = fresh, fresh
	}
	switch {
	case !pass.Reached(p.started.Add(k.env.Delays.Agent)):
		return false, nil
	case !isWatcher(pod):
		return false, k.sweep(ctx, pod)
	case !sim.PodIsReady(pod):
		return true, k.post(ctx, pod, corev1.PodRunning, corev1.ContainerState{Running: &corev1.ContainerStateRunning{}})
	}
	return true, nil
}

func (k *Kubelets) sweep(ctx context.Context, pod *corev1.Pod) error {
	env := environment(pod)
	limit, errCap := strconv.Atoi(env["CAP"])
	link, errLink := strconv.Atoi(env["LINK"])
	if errors.Join(errCap, errLink) != nil || env["STAGE"] == "" {
		return k.end(ctx, pod, 2, "STAGE, CAP and LINK must be set")
	}
	stage := oracle.AgentStage{ID: env["STAGE"], Cap: limit, Link: link, Last: env["LAST"] == "1"}
	swept, err := k.ledger.Sweep(pod.Spec.NodeName, stage)
	if err != nil {
		return err
	}
	return k.end(ctx, pod, 0, "simulated\n"+strings.Join(sweepReport(stage, swept), "\n"))
}

func sweepReport(stage oracle.AgentStage, swept oracle.Swept) []string {
	if swept.Stored.ID != stage.ID {
		return []string{"pods 0", "changed 0", "wrong node has already been swept for the later stage " + swept.Stored.ID}
	}
	lines := []string{fmt.Sprint("pods ", swept.Pods), fmt.Sprint("changed ", swept.Changed)}
	if port := swept.Port; port.Link != 0 {
		lines = append(lines, fmt.Sprintf("plugin %d %d", port.Link, cmp.Or(port.Gateway, port.Link)))
		if port.Gateway == port.Link {
			lines = append(lines, "routable-at-mtu")
		}
	}
	return lines
}

func (k *Kubelets) end(ctx context.Context, pod *corev1.Pod, status int32, report string) error {
	phase, exit := corev1.PodSucceeded, &corev1.ContainerStateTerminated{ExitCode: status, Message: report, Reason: "Completed"}
	if status != 0 {
		phase, exit.Reason = corev1.PodFailed, "Error"
	}
	return k.post(ctx, pod, phase, corev1.ContainerState{Terminated: exit})
}

func (k *Kubelets) post(ctx context.Context, pod *corev1.Pod, phase corev1.PodPhase, state corev1.ContainerState) error {
	pod = pod.DeepCopy()
	container, running := pod.Spec.Containers[0], state.Running != nil
	pod.Status.Phase, pod.Status.Conditions = phase, sim.PodReadiness(running, k.env.Clock.Now())
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: container.Name, Image: container.Image, State: state, Ready: running}}
	return client.IgnoreNotFound(k.env.Client.Status().Update(ctx, pod))
}
