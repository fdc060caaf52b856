//go:build linux

package scenario

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/test/lab"
)

// runKubelets runs each pod's command on its node, with this machine's programs for an image, until the pod is deleted.
func (c *cluster) runKubelets(ctx context.Context) {
	kills := map[types.UID]context.CancelFunc{}
	lab.Repeat(100*time.Millisecond, ctx.Done(), func() bool {
		var pods corev1.PodList
		if err := c.Client.List(ctx, &pods); err != nil {
			return true // the test has ended, or will see that nothing answers
		}
		present := map[types.UID]context.CancelFunc{}
		for _, pod := range pods.Items {
			if pod.Labels["app"] == "ovnkube-node" {
				c.followPlugin(ctx, &pod)
				continue
			}
			if !c.admit(&pod) {
				continue
			}
			if present[pod.UID] = kills[pod.UID]; kills[pod.UID] == nil {
				var life context.Context
				life, present[pod.UID] = context.WithCancel(ctx)
				c.probes.Go(func() {
					if err := c.runPod(life, &pod); client.IgnoreNotFound(err) != nil && life.Err() == nil {
						c.t.Errorf("running pod %s: %v", pod.Name, err)
					}
				})
			}
			delete(kills, pod.UID)
		}
		for _, kill := range kills {
			kill()
		}
		kills = present
		return true
	})
}

// followPlugin restarts a node's plugin once the simulator has replaced its pod.
func (c *cluster) followPlugin(ctx context.Context, pod *corev1.Pod) {
	c.mu.Lock()
	defer c.mu.Unlock()
	n := c.nodes[pod.Spec.NodeName]
	last := n.pluginPod
	if n.pluginPod = pod.UID; last == "" || last == pod.UID || n.Host == nil {
		return
	}
	sizes, err := lab.StartPlugin(ctx, c.Client, n.Host.Endpoint)
	if err == nil {
		err = c.rack.StartPlugin(n, sizes)
	}
	if err != nil && ctx.Err() == nil {
		c.t.Errorf("restarting the plugin of %s: %v", n.Name, err)
	}
}

// admit lets a scenario change a pod before it runs, or keep it waiting.
func (c *cluster) admit(pod *corev1.Pod) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.admission == nil || c.admission(pod)
}

func (c *cluster) setAdmission(admission func(*corev1.Pod) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.admission = admission
}

// podNetwork returns the network that a pod runs in, and how to take it down.
func (c *cluster) podNetwork(pod *corev1.Pod) (*Plugged, func() error, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	n := c.nodes[pod.Spec.NodeName]
	switch {
	case n.Pod == nil:
		return nil, nil, errors.New("its node is down")
	case pod.Spec.HostNetwork:
		return n.Host, func() error { return nil }, nil
	}
	own, err := c.rack.AddPod(n, n.Plugin)
	return own, func() error {
		c.mu.Lock()
		defer c.mu.Unlock()
		return c.rack.RemovePod(n, own)
	}, err
}

func (c *cluster) runPod(ctx context.Context, pod *corev1.Pod) (err error) {
	network, release, err := c.podNetwork(pod)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, release()) }()
	container := pod.Spec.Containers[0]
	messageFile := filepath.Join(c.scratch, pod.Name)
	// Unless the overlay gives them some, the lab's hosts have no files.
	root := c.hostRoot
	if live, is := c.rack.overlay.(LiveOverlay); is {
		root = live.Root(c.nodes[pod.Spec.NodeName])
	}
	cmd := Container(ctx, container, root, messageFile)
	cmd.Stderr = os.Stderr
	if err := network.Do(cmd.Start); err != nil {
		return err
	}
	report := func(phase corev1.PodPhase, state corev1.ContainerState) error {
		pod.Status.Phase, pod.Status.PodIP, pod.Status.HostIP = phase, network.Address.String(), c.nodes[pod.Spec.NodeName].Address().String()
		pod.Status.PodIPs, pod.Status.HostIPs = nil, nil
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: container.Name, Image: container.Image, State: state}}
		return c.Client.Status().Update(ctx, pod)
	}
	started := report(corev1.PodRunning, corev1.ContainerState{Running: &corev1.ContainerStateRunning{}})
	phase := corev1.PodSucceeded
	if cmd.Wait() != nil {
		phase = corev1.PodFailed
	}
	message, _ := os.ReadFile(messageFile) // a container need leave none
	ended := &corev1.ContainerStateTerminated{ExitCode: int32(cmd.ProcessState.ExitCode()), Message: string(message)}
	return errors.Join(started, report(phase, corev1.ContainerState{Terminated: ended}))
}
