package workloads

import (
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/sandbox/oracle"
	"github.com/cnoctl/cnoctl/internal/sandbox/sim"
)

// pluginPods is one pass over the Pod objects of ovnkube-node. They cost several writes
// for each node, so they exist only once the pod agent has run, whose callers delete them.
type pluginPods struct {
	*controller
	pass    *sim.Pass
	ds      *appsv1.DaemonSet
	rollout *rollout
	slots   []slot
	// byNode has the objects as the pass found them. They may be the cache's own.
	byNode map[string]*corev1.Pod
}

func (c *controller) concernsPluginPods(_, pod client.Object) bool {
	if c.showsPluginPods.Load() {
		return oracle.IsPlugin(pod)
	}
	return c.ledger.AgentHasRun()
}

// replaceDeleted starts a new pod for each that someone has deleted. A kubelet that is out of touch goes on running the old one.
func (p *pluginPods) replaceDeleted(ctx context.Context, maxUnavailable int) error {
	p.showsPluginPods.Store(true)
	var list corev1.PodList
	err := p.Client.List(ctx, &list, client.InNamespace(p.ds.Namespace), client.MatchingLabels(p.ds.Spec.Template.Labels), client.UnsafeDisableDeepCopy)
	if err != nil {
		return err
	}
	p.byNode = make(map[string]*corev1.Pod, len(list.Items))
	for i := range list.Items {
		p.byNode[list.Items[i].Spec.NodeName] = &list.Items[i]
	}
	for _, s := range p.slots {
		running, object := p.rollout.pods[s.place], p.byNode[s.node]
		if running == nil || running.object == "" || !s.up {
			continue
		}
		if object == nil || object.DeletionTimestamp != nil {
			*running = pod{revision: p.rollout.revision, readyAt: p.pass.Now.Add(p.Delays.PluginRestart), starting: true}
			p.ledger.PluginDeleted(s.node, maxUnavailable)
		}
	}
	return nil
}

// show brings the objects into line with the rollout. A new pod reads its config before it says that it is ready.
func (p *pluginPods) show(ctx context.Context) error {
	var errs []error
	for _, s := range p.slots {
		errs = append(errs, p.showOne(ctx, s))
		delete(p.byNode, s.node)
	}
	for _, orphan := range p.byNode {
		errs = append(errs, p.remove(ctx, orphan))
	}
	return errors.Join(errs...)
}

func (p *pluginPods) showOne(ctx context.Context, s slot) (err error) {
	running, object, ready := p.rollout.pods[s.place], p.byNode[s.node], p.rollout.isReady(p.pass, s)
	if running.starting && ready {
		if err := p.ledger.PluginRestarted(ctx, []string{s.node}); err != nil {
			return err
		}
		running.starting = false
	}
	if running.object == "" {
		if object, err = p.create(ctx, s.node, object); err != nil {
			return err
		}
		running.object = object.UID
	}
	if object == nil || sim.PodIsReady(object) == ready {
		return nil
	}
	object = object.DeepCopy()
	if object.Status.Conditions = sim.PodReadiness(false, p.pass.Now); ready {
		object.Status = Restarted(p.pass.Now, p.pass.Now)
	}
	return client.IgnoreNotFound(p.Client.Status().Update(ctx, object))
}

func (p *pluginPods) create(ctx context.Context, node string, old *corev1.Pod) (*corev1.Pod, error) {
	if old != nil {
		if err := p.remove(ctx, old); err != nil {
			return nil, err
		}
	}
	image := p.ds.Spec.Template.Spec.Containers[0].Image
	object := PodOf(p.ds.Namespace, p.ds.Name, node)
	object.Labels = p.ds.Spec.Template.DeepCopy().Labels
	object.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(p.ds, appsv1.SchemeGroupVersion.WithKind("DaemonSet"))}
	object.Spec = corev1.PodSpec{NodeName: node, HostNetwork: true, Containers: []corev1.Container{
		{Name: databaseContainer, Image: image}, {Name: ovnContainer, Image: image},
	}}
	return object, p.Client.Create(ctx, object)
}

func (p *pluginPods) remove(ctx context.Context, object *corev1.Pod) error {
	return client.IgnoreNotFound(p.Client.Delete(ctx, object.DeepCopy(), client.GracePeriodSeconds(0)))
}
