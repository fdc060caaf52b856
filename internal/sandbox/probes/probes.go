// Package probes stands in for the kubelets under the pods with which cnoctl measures nodes, and those of its pod agent.
// It answers from the hidden truth, and says so in every answer.
package probes

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/sandbox/oracle"
	"github.com/cnoctl/cnoctl/internal/sandbox/sim"
)

// taskLabel is on each of those pods, and mtuLabel on those of older releases.
const taskLabel, mtuLabel = "cnoctl.io/node-task", "cnoctl.io/mtu-check"

// Kubelets run the pods of every node.
type Kubelets struct {
	env    sim.Env
	ledger *oracle.Ledger
	// numbered gives each node its pods' address, by its place here.
	numbered []string
	mostPods atomic.Int64
	// processes are those of the pod agent, by pod. anyWatched is set while some node may have a watcher.
	processes  map[types.UID]process
	anyWatched bool
}

// New returns kubelets that have seen no pod.
func New(env sim.Env, ledger *oracle.Ledger) *Kubelets { return &Kubelets{env: env, ledger: ledger} }

// Loop starts and answers the pods on the nodes that can run them.
func (k *Kubelets) Loop() *sim.Loop {
	return sim.NewLoop(k.env, sim.HopPods, sim.On(&corev1.Pod{}, &corev1.Node{}), k.sync)
}

// MostPods returns the largest number of those pods that a pass has seen, watchers apart.
func (k *Kubelets) MostPods() int { return int(k.mostPods.Load()) }

// scene is the cluster as the pods of one pass find it.
type scene struct {
	now    time.Time
	truths map[string]oracle.Truth
	// nodeAt names the node that has a host's or a pod's address.
	nodeAt map[string]string
}

func isTask(pod *corev1.Pod) bool { return pod.Labels[taskLabel] != "" || pod.Labels[mtuLabel] != "" }

func (k *Kubelets) sync(ctx context.Context, pass *sim.Pass) error {
	var list corev1.PodList
	if err := k.env.Client.List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	var alive int64
	var pending, agents []*corev1.Pod
	for i := range list.Items {
		pod := &list.Items[i]
		if isTask(pod) && !isWatcher(pod) {
			alive++
		}
		switch {
		case isAgent(pod):
			if !hasEnded(pod) {
				agents = append(agents, pod)
			}
		case isTask(pod) && len(pod.Status.ContainerStatuses) == 0 && !pass.StuckPods[pod.Spec.NodeName]:
			pending = append(pending, pod.DeepCopy())
		}
	}
	k.mostPods.Store(max(alive, k.mostPods.Load()))
	var errs []error
	if len(agents) > 0 || k.anyWatched {
		errs = append(errs, k.runAgents(ctx, pass, agents))
	}
	if len(pending) > 0 {
		errs = append(errs, k.start(ctx, pass, pending))
	}
	return errors.Join(errs...)
}

func (k *Kubelets) start(ctx context.Context, pass *sim.Pass, pods []*corev1.Pod) error {
	nodes, err := sim.Nodes(ctx, k.env.Client)
	if err != nil {
		return err
	}
	s := scene{now: pass.Now, truths: k.ledger.Truths(), nodeAt: map[string]string{}}
	running := map[string]*corev1.Node{}
	for _, node := range nodes {
		if !sim.KubeletRuns(node) || !s.truths[node.Name].Running {
			continue
		}
		running[node.Name], s.nodeAt[k.podAddress(node.Name)] = node, node.Name
		for _, address := range node.Status.Addresses {
			s.nodeAt[address.Address] = node.Name
		}
	}
	var errs []error
	for _, pod := range pods {
		node, truth := running[pod.Spec.NodeName], s.truths[pod.Spec.NodeName]
		hasNetwork := pod.Spec.HostNetwork || truth.Pod != oracle.MTU{} && truth.Fault == ""
		if node == nil || !hasNetwork {
			continue
		}
		pod.Status = s.statusOf(pod)
		pod.Status.HostIP, pod.Status.PodIP = sim.Address(node), k.podAddress(node.Name)
		if pod.Spec.HostNetwork {
			pod.Status.PodIP = pod.Status.HostIP
		}
		errs = append(errs, client.IgnoreNotFound(k.env.Client.Status().Update(ctx, pod)))
	}
	return errors.Join(errs...)
}

func (k *Kubelets) podAddress(node string) string {
	if !slices.Contains(k.numbered, node) {
		k.numbered = append(k.numbered, node)
	}
	number := slices.Index(k.numbered, node)
	return fmt.Sprintf("10.128.%d.%d", number/250, number%250+1)
}

// statusOf has a pod end with its report. One that makes none keeps running.
func (s scene) statusOf(pod *corev1.Pod) corev1.PodStatus {
	container, own := pod.Spec.Containers[0], s.truths[pod.Spec.NodeName]
	env := environment(pod)
	peers := strings.Fields(env["PEERS"])
	var report []string
	switch container.Name {
	case "probe":
		report = s.mtuReport(own, peers, pod.Spec.HostNetwork)
	case "hosts":
		report = s.hostReport(own, peers, env["SIZE"])
	case "ipsec":
		// Open vSwitch's monitor protects no other port.
		if env["PORT"] != "6081" {
			own.IPsecFault = oracle.IPsecClear
		}
		report = s.ipsecReport(own, peers)
	}
	status := *pod.Status.DeepCopy()
	state := corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}
	status.Phase = corev1.PodRunning
	if report != nil {
		message := "simulated\n" + strings.Join(report, "\n")
		state = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Message: message}}
		status.Phase = corev1.PodSucceeded
	}
	status.ContainerStatuses = []corev1.ContainerStatus{{Name: container.Name, Image: container.Image, State: state}}
	return status
}

func environment(pod *corev1.Pod) map[string]string {
	env := map[string]string{}
	for _, variable := range pod.Spec.Containers[0].Env {
		env[variable.Name] = variable.Value
	}
	return env
}

// at returns the node that answers at an address. With none, it is one that accepts nothing.
func (s scene) at(address string) oracle.Truth { return s.truths[s.nodeAt[address]] }

// carries is the largest packet that gets from one host to another, whatever their routes say.
func carries(from, to oracle.Truth) int {
	return min(from.Host.Accepts, from.PortMTU, to.PortMTU, to.Host.Accepts)
}
