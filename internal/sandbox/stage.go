package sandbox

import (
	"context"
	"errors"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/sandbox/mco"
	"github.com/cnoctl/cnoctl/internal/sandbox/oracle"
	"github.com/cnoctl/cnoctl/internal/sandbox/seed"
	"github.com/cnoctl/cnoctl/internal/sandbox/sim"
	"github.com/cnoctl/cnoctl/internal/sandbox/workloads"
)

// NodeOptions describes a node that joins. The zero value is a Linux worker.
type NodeOptions struct {
	// Pools are the custom pools whose role it has, besides worker. They are
	// created if need be. With two, the MCO puts it in none.
	Pools   []string
	Windows bool
	// OldConfig boots it on the last config that its whole pool had, even if
	// some members have moved on.
	OldConfig bool
}

// firstJoiner numbers the nodes that join, clear of those that were seeded.
const firstJoiner = 50000

// AddNode creates a node. It has no annotations until its daemon first runs,
// which HoldNode at StageJoining can put off.
func (c *Cluster) AddNode(ctx context.Context, name string, opts NodeOptions) error {
	os := "linux"
	if opts.Windows {
		os = "windows"
	}
	node := seed.Node(name, os, c.clock.Now(), append([]string{"worker"}, opts.Pools...)...)
	node.Status.Addresses = seed.Address(firstJoiner + int(c.joined.Add(1)))
	pools, err := mco.Pools(ctx, c.Client)
	if err != nil {
		return err
	}
	c.set(func(s *sim.Switches) { s.JoinsOn[name] = mco.FirstConfig(pools, node, opts.OldConfig) })
	for _, pool := range opts.Pools {
		if err := c.Client.Create(ctx, seed.Pool(pool)); client.IgnoreAlreadyExists(err) != nil {
			return err
		}
	}
	return c.Client.Create(ctx, node)
}

// DeleteNode removes a node, whatever it is doing.
func (c *Cluster) DeleteNode(ctx context.Context, name string) error {
	c.set(func(s *sim.Switches) { delete(s.RebootsAsked, name) })
	return c.Client.Delete(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}})
}

// Cordon marks a node unschedulable, as an administrator would.
func (c *Cluster) Cordon(ctx context.Context, node string) error {
	return c.patchNode(ctx, node, `{"spec":{"unschedulable":true}}`)
}

// Uncordon undoes Cordon.
func (c *Cluster) Uncordon(ctx context.Context, node string) error {
	return c.patchNode(ctx, node, `{"spec":{"unschedulable":null}}`)
}

func (c *Cluster) patchNode(ctx context.Context, name, patch string) error {
	return c.Client.Patch(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}, client.RawPatch(types.MergePatchType, []byte(patch)))
}

// SetNotReady silences a node's kubelet and daemon until SetReady or a reboot.
func (c *Cluster) SetNotReady(ctx context.Context, node string) error {
	return c.setUp(ctx, node, false)
}

// SetReady undoes SetNotReady.
func (c *Cluster) SetReady(ctx context.Context, node string) error { return c.setUp(ctx, node, true) }

func (c *Cluster) setUp(ctx context.Context, name string, up bool) error {
	var node corev1.Node
	if err := c.Client.Get(ctx, client.ObjectKey{Name: name}, &node); err != nil {
		return err
	}
	patch := client.MergeFrom(node.DeepCopy())
	sim.SetUp(&node, up, c.clock.Now())
	return c.Client.Status().Patch(ctx, &node, patch)
}

// StageOf returns the stage that a node is at, or "" if it is at none.
func (c *Cluster) StageOf(ctx context.Context, name string) (Stage, error) {
	var node corev1.Node
	if err := c.Client.Get(ctx, client.ObjectKey{Name: name}, &node); err != nil {
		return "", err
	}
	return mco.StageOf(&node), nil
}

// AddMachineConfig creates a MachineConfig that has nothing to do with the
// network, and reboots the nodes of a role.
func (c *Cluster) AddMachineConfig(ctx context.Context, name, role string) error {
	return c.AddHostFile(ctx, name, role, "/etc/sandbox/"+name, name+"\n")
}

// AddHostFile creates a MachineConfig that puts one file on the hosts of a role.
func (c *Cluster) AddHostFile(ctx context.Context, name, role, path, contents string) error {
	mc, err := mco.FileConfig(name, role, path, contents)
	if err != nil {
		return err
	}
	return c.Client.Create(ctx, mc)
}

// CrashLoop keeps the pod of a DaemonSet or Deployment on one node unready, and
// creates its Pod object, named <workload>-<node>, in CrashLoopBackOff.
func (c *Cluster) CrashLoop(ctx context.Context, namespace, workload, node string) error {
	template, err := c.podTemplate(ctx, client.ObjectKey{Namespace: namespace, Name: workload})
	if err != nil {
		return err
	}
	pod := workloads.PodOf(namespace, workload, node)
	container := template.Spec.Containers[0]
	pod.Labels = template.Labels
	pod.Spec = corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{Name: container.Name, Image: container.Image}}}
	if err := c.Client.Create(ctx, pod); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	c.set(func(s *sim.Switches) {
		s.Crashing[sim.Pod{Namespace: namespace, Workload: workload, Node: node}] = true
	})
	pod.Status = workloads.Crashing(container, "")
	return c.Client.Status().Update(ctx, pod)
}

// EndCrashLoop undoes CrashLoop.
func (c *Cluster) EndCrashLoop(ctx context.Context, namespace, workload, node string) error {
	c.set(func(s *sim.Switches) {
		delete(s.Crashing, sim.Pod{Namespace: namespace, Workload: workload, Node: node})
	})
	return c.Client.Delete(ctx, workloads.PodOf(namespace, workload, node), client.GracePeriodSeconds(0))
}

// RestartOVNKube restarts ovnkube on a node, with no reboot. Its Pod object shows that until the node reboots.
func (c *Cluster) RestartOVNKube(ctx context.Context, node string) error {
	template, err := c.podTemplate(ctx, client.ObjectKey{Namespace: oracle.OVNNamespace, Name: oracle.OVNNode})
	if err != nil {
		return err
	}
	booted := time.Unix(0, 0)
	for _, boot := range c.Boots() {
		if boot.Node == node {
			booted = boot.FinishTime
		}
	}
	pod := workloads.PodOf(oracle.OVNNamespace, oracle.OVNNode, node)
	pod.Labels, pod.Status = template.Labels, workloads.Restarted(booted, c.clock.Now())
	pod.Spec = corev1.PodSpec{NodeName: node, HostNetwork: true}
	for _, container := range pod.Status.ContainerStatuses {
		pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{Name: container.Name, Image: template.Spec.Containers[0].Image})
	}
	status := pod.Status
	if err := c.Client.Create(ctx, pod); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	reboots := c.Reboots()[node]
	c.set(func(s *sim.Switches) { s.Restarted[node] = reboots })
	pod.Status = status
	return errors.Join(c.Client.Status().Update(ctx, pod), c.ledger.PluginRestarted(ctx, []string{node}))
}

func (c *Cluster) podTemplate(ctx context.Context, key client.ObjectKey) (*corev1.PodTemplateSpec, error) {
	var ds appsv1.DaemonSet
	errDaemonSet := c.Client.Get(ctx, key, &ds)
	if !apierrors.IsNotFound(errDaemonSet) {
		return &ds.Spec.Template, errDaemonSet
	}
	var deployment appsv1.Deployment
	if err := c.Client.Get(ctx, key, &deployment); err != nil {
		return nil, errors.Join(errDaemonSet, err)
	}
	return &deployment.Spec.Template, nil
}
