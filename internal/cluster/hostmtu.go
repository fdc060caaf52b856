package cluster

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/mco/machines"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/migrations"
)

// HostMTU returns the smallest host MTU that the API shows. NMState's figures are
// per node and current, so they outrank the one that was probed once on one node.
func (c *Cluster) HostMTU(ctx context.Context) (migrations.HostMTU, error) {
	smallest, reported, err := c.smallestBridge(ctx)
	if err != nil {
		return migrations.HostMTU{}, err
	}
	machines, err := c.Machines(ctx)
	if err != nil {
		return migrations.HostMTU{}, err
	}
	if reported > 0 && reported >= len(machines.BootIDs()) {
		return smallest, nil
	}
	probed, err := c.probedMTU(ctx)
	if reported > 0 && (probed.Value == 0 || smallest.Value < probed.Value) {
		return smallest, err
	}
	return probed, err
}

func (c *Cluster) probedMTU(ctx context.Context) (migrations.HostMTU, error) {
	cm, err := kube.Find[corev1.ConfigMap](ctx, c.Live, names.Namespace, names.HostMTUConfigMap)
	if err != nil {
		return migrations.HostMTU{}, fmt.Errorf("reading the probed host MTU: %w", err)
	}
	if cm == nil {
		return migrations.HostMTU{}, nil
	}
	return machines.HostMTUIn(cm), nil
}

// nodeNetworkState is the part of NMState's per-node report that is read here.
type nodeNetworkState struct {
	metav1.ObjectMeta `json:"metadata"`
	Status            struct {
		CurrentState struct {
			Interfaces []struct {
				Name string `json:"name"`
				MTU  uint32 `json:"mtu"`
			} `json:"interfaces"`
		} `json:"currentState"`
	} `json:"status"`
}

// smallestBridge returns the smallest MTU of br-ex that NMState reports, and for how many nodes it does.
func (c *Cluster) smallestBridge(ctx context.Context) (smallest migrations.HostMTU, nodes int, err error) {
	list := &unstructured.UnstructuredList{}
	list.SetAPIVersion("nmstate.io/v1beta1")
	list.SetKind("NodeNetworkStateList")
	if err := c.Live.List(ctx, list); kube.Absent(err) || apierrors.IsForbidden(err) {
		return smallest, 0, nil
	} else if err != nil {
		return smallest, 0, fmt.Errorf("reading NodeNetworkStates: %w", err)
	}
	for _, item := range list.Items {
		var state nodeNetworkState
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object, &state); err != nil {
			return smallest, 0, fmt.Errorf("reading NodeNetworkState %s: %w", item.GetName(), err)
		}
		for _, link := range state.Status.CurrentState.Interfaces {
			// The name stands for the bridge, which has no MTU, and for its interface.
			if link.Name != "br-ex" || link.MTU == 0 {
				continue
			}
			if nodes++; smallest.Value == 0 || link.MTU < smallest.Value {
				smallest = migrations.HostMTU{Value: link.MTU, Source: "br-ex on node " + state.Name + ", the smallest that NMState reports"}
			}
		}
	}
	return smallest, nodes, nil
}
