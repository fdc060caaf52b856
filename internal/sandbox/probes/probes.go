// Package probes stands in for the kubelets under the pods of cnoctl check mtu.
// It answers from the hidden truth, and says so in every answer.
package probes

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/sandbox/oracle"
	"github.com/cnoctl/cnoctl/internal/sandbox/sim"
)

// geneveHeaders is what the tunnel adds to a pod's packet.
const geneveHeaders = 58

type kubelets struct {
	sim.Env
	ledger *oracle.Ledger
	// numbered gives each node its addresses, by its place here.
	numbered []string
}

// Loop starts the target pods and answers for the probe pods, on the nodes that are up.
func Loop(env sim.Env, ledger *oracle.Ledger) *sim.Loop {
	k := &kubelets{Env: env, ledger: ledger}
	return sim.NewLoop(env, "probes", sim.On(&corev1.Pod{}), k.sync)
}

func (k *kubelets) sync(ctx context.Context, _ *sim.Pass) error {
	var pods corev1.PodList
	nodes, err := sim.Nodes(ctx, k.Client)
	if err := errors.Join(err, k.Client.List(ctx, &pods, client.HasLabels{"cnoctl.io/mtu-check"})); err != nil {
		return err
	}
	machines := k.ledger.Machines()
	for _, node := range nodes {
		if !sim.IsUp(node) {
			delete(machines, node.Name)
		}
	}
	var errs []error
	for i := range pods.Items {
		pod := &pods.Items[i]
		if machines[pod.Spec.NodeName].Pod.Accepts != 0 && len(pod.Status.ContainerStatuses) == 0 {
			k.run(pod, machines)
			errs = append(errs, client.IgnoreNotFound(k.Client.Status().Update(ctx, pod)))
		}
	}
	return errors.Join(errs...)
}

func (k *kubelets) run(pod *corev1.Pod, machines map[string]oracle.Machine) {
	if !slices.Contains(k.numbered, pod.Spec.NodeName) {
		k.numbered = append(k.numbered, pod.Spec.NodeName)
	}
	number := slices.Index(k.numbered, pod.Spec.NodeName)
	container := pod.Spec.Containers[0]
	status := corev1.ContainerStatus{Name: container.Name, Image: container.Image}
	pod.Status.HostIP, pod.Status.PodIP = address(number, true), address(number, pod.Spec.HostNetwork)
	if i := slices.IndexFunc(container.Env, func(v corev1.EnvVar) bool { return v.Name == "PEERS" }); i >= 0 {
		pod.Status.Phase = corev1.PodSucceeded
		status.State.Terminated = &corev1.ContainerStateTerminated{Message: k.report(pod, strings.Fields(container.Env[i].Value), machines)}
	} else {
		pod.Status.Phase, status.State.Running = corev1.PodRunning, &corev1.ContainerStateRunning{}
	}
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{status}
}

func address(number int, host bool) string {
	if host {
		return fmt.Sprintf("10.0.%d.%d", number/250, number%250+1)
	}
	return fmt.Sprintf("10.128.%d.%d", number/250, number%250+1)
}

func (k *kubelets) report(pod *corev1.Pod, peers []string, machines map[string]oracle.Machine) string {
	from, onHost := machines[pod.Spec.NodeName], pod.Spec.HostNetwork
	device, own := "eth0", from.Pod
	if onHost {
		device, own = "br-ex", from.Host
	}
	lines := []string{"simulated", fmt.Sprintf("interface %s %d %d", device, own.Accepts, own.Sends)}
	for number, node := range k.numbered {
		if peer := address(number, onHost); slices.Contains(peers, peer) {
			to := machines[node]
			carries := min(from.Host.Sends, to.Host.Accepts)
			if !onHost {
				carries = max(0, min(carries-geneveHeaders, from.Pod.Sends, to.Pod.Accepts))
			}
			lines = append(lines, fmt.Sprintf("path %s %d %d", peer, own.Sends, carries))
		}
	}
	return strings.Join(lines, "\n")
}
