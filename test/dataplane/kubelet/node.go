//go:build linux

package kubelet

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	"github.com/cnoctl/cnoctl/internal/sandbox/sim"
)

// reportNode keeps the node's status. The node is Ready from when its host first has a CNI configuration.
func (k *Kubelet) reportNode(ctx context.Context) {
	hasNetwork := false
	room := corev1.ResourceList{
		corev1.ResourceCPU: resource.MustParse("8"), corev1.ResourceMemory: resource.MustParse("32Gi"), corev1.ResourcePods: resource.MustParse("250"),
	}
	describe := func(node *corev1.Node) {
		node.Status.NodeInfo.BootID, node.Status.NodeInfo.KubeletVersion = k.bootID, "v0.0.0-lab"
		node.Status.Capacity, node.Status.Allocatable, node.Status.Addresses = room, room, nil
		for _, address := range k.Addresses {
			node.Status.Addresses = append(node.Status.Addresses, corev1.NodeAddress{Type: corev1.NodeInternalIP, Address: address.String()})
		}
		if !hasNetwork {
			_, err := k.cniConfig()
			hasNetwork = err == nil
		}
		if hasNetwork {
			sim.SetUp(node, true, time.Now())
		} else {
			sim.SetNetworkDown(node, time.Now())
		}
	}
	for k.persist(ctx, "reporting the node", func() error { return k.updateNode(ctx, describe) }) {
		sleep(ctx, k.scaled(time.Second))
	}
}

func (k *Kubelet) reportNodeDown(ctx context.Context) error {
	return k.updateNode(ctx, func(node *corev1.Node) { sim.SetUp(node, false, time.Now()) })
}

func (k *Kubelet) updateNode(ctx context.Context, change func(*corev1.Node)) error {
	nodes := k.Client.CoreV1().Nodes()
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		node, err := nodes.Get(ctx, k.Node, metav1.GetOptions{})
		if err != nil {
			return err
		}
		before := node.Status.DeepCopy()
		if change(node); !equality.Semantic.DeepEqual(before, &node.Status) {
			_, err = nodes.UpdateStatus(ctx, node, metav1.UpdateOptions{})
		}
		return err
	})
}
