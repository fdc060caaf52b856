// Package mcotest builds, in memory, the objects that package mco reads.
package mcotest

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Cluster is a client.Reader over objects that a test may edit between reads.
// Lists come back in random order. MachineConfigs change through PutConfig, which
// gives them a new resource version.
type Cluster struct {
	Network    *configv1.Network
	Controller *mcfgv1.ControllerConfig
	Configs    map[string]*mcfgv1.MachineConfig
	Pools      map[string]*mcfgv1.MachineConfigPool
	Nodes      map[string]*corev1.Node
	Pods       []corev1.Pod
	Budgets    []policyv1.PodDisruptionBudget

	version int
}

// Empty returns a cluster with no objects at all.
func Empty() *Cluster {
	return &Cluster{
		Configs: map[string]*mcfgv1.MachineConfig{},
		Pools:   map[string]*mcfgv1.MachineConfigPool{},
		Nodes:   map[string]*corev1.Node{},
	}
}

// PutConfig creates or replaces a MachineConfig.
func (c *Cluster) PutConfig(mc *mcfgv1.MachineConfig) {
	c.version++
	mc.ResourceVersion = strconv.Itoa(c.version)
	c.Configs[mc.Name] = mc
}

// Get implements client.Reader. A kind that the Cluster does not hold is not found.
func (c *Cluster) Get(_ context.Context, key client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	switch out := obj.(type) {
	case *configv1.Network:
		if c.Network != nil && c.Network.Name == key.Name {
			c.Network.DeepCopyInto(out)
			return nil
		}
	case *mcfgv1.ControllerConfig:
		if c.Controller != nil && c.Controller.Name == key.Name {
			c.Controller.DeepCopyInto(out)
			return nil
		}
	case *mcfgv1.MachineConfig:
		if mc := c.Configs[key.Name]; mc != nil {
			mc.DeepCopyInto(out)
			return nil
		}
	}
	return apierrors.NewNotFound(schema.GroupResource{Resource: fmt.Sprintf("%T", obj)}, key.Name)
}

// List implements client.Reader for pools, nodes, budgets, one node's pods and the metadata of MachineConfigs.
func (c *Cluster) List(_ context.Context, list client.ObjectList, opts ...client.ListOption) error {
	switch out := list.(type) {
	case *metav1.PartialObjectMetadataList:
		for _, mc := range c.Configs {
			out.Items = append(out.Items, metav1.PartialObjectMetadata{ObjectMeta: *mc.ObjectMeta.DeepCopy()})
		}
	case *mcfgv1.MachineConfigPoolList:
		for _, p := range c.Pools {
			out.Items = append(out.Items, *p.DeepCopy())
		}
	case *corev1.NodeList:
		out.Items = make([]corev1.Node, 0, len(c.Nodes))
		for _, n := range c.Nodes {
			out.Items = append(out.Items, *n)
		}
	case *policyv1.PodDisruptionBudgetList:
		out.Items = c.Budgets
	case *corev1.PodList:
		node, _ := new(client.ListOptions).ApplyOptions(opts).FieldSelector.RequiresExactMatch("spec.nodeName")
		out.Items = slices.DeleteFunc(slices.Clone(c.Pods), func(p corev1.Pod) bool { return p.Spec.NodeName != node })
	default:
		return fmt.Errorf("cannot list %T", list)
	}
	return nil
}
