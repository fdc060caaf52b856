package workloads

import (
	"context"
	"errors"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/sandbox/oracle"
	"github.com/cnoctl/cnoctl/internal/sandbox/sim"
)

const (
	ovnContainer      = "ovnkube-controller"
	databaseContainer = "nbdb"
	ovnExit           = "failed to run ovnkube: failed to start default node network controller: "
)

type plugin struct {
	sim.Env
	ledger *oracle.Ledger
	// shown has the nodes that have a crashing pod.
	shown map[string]bool
}

// Plugin shows the nodes on which OVN-Kubernetes cannot start: each is NotReady, and has a pod in CrashLoopBackOff.
func Plugin(env sim.Env, ledger *oracle.Ledger) *sim.Loop {
	p := &plugin{Env: env, ledger: ledger, shown: map[string]bool{}}
	ofPlugin := func(_, obj client.Object) bool { return oracle.IsPlugin(obj) }
	watches := []sim.Watch{
		{Kind: &corev1.Node{}}, {Kind: &corev1.ConfigMap{}, Matters: ofPlugin}, {Kind: &appsv1.DaemonSet{}, Matters: ofPlugin},
	}
	return sim.NewLoop(env, sim.HopPlugin, watches, p.sync)
}

func (p *plugin) sync(ctx context.Context, pass *sim.Pass) error {
	if err := p.forgetRestarts(ctx, pass); err != nil {
		return err
	}
	if len(p.ledger.Faults())+len(p.shown) == 0 {
		return nil
	}
	// Each restart reads the configuration again.
	if err := p.ledger.Observe(ctx); err != nil {
		return err
	}
	nodes, err := sim.Nodes(ctx, p.Client)
	faults, errs := p.ledger.Faults(), []error{err}
	for _, node := range nodes {
		errs = append(errs, p.postReadiness(ctx, node, faults[node.Name] != "", pass.Now))
	}
	for node, fault := range faults {
		if !p.shown[node] {
			errs = append(errs, p.showCrash(ctx, node, fault))
		}
	}
	for node := range p.shown {
		if faults[node] == "" {
			errs = append(errs, p.endCrash(ctx, node))
		}
	}
	return errors.Join(errs...)
}

// forgetRestarts removes the pod that shows a restart, once its node has rebooted.
func (p *plugin) forgetRestarts(ctx context.Context, pass *sim.Pass) error {
	// From then on, every node has a pod that shows its last start.
	if p.ledger.AgentHasRun() {
		return nil
	}
	for node, reboots := range pass.Restarted {
		if p.ledger.Reboots()[node] != reboots && !p.shown[node] {
			if err := p.endCrash(ctx, node); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *plugin) postReadiness(ctx context.Context, node *corev1.Node, failing bool, now time.Time) error {
	if !sim.KubeletRuns(node) || sim.LacksNetwork(node) == failing {
		return nil
	}
	changed := node.DeepCopy()
	if failing {
		sim.SetNetworkDown(changed, now)
	} else {
		sim.SetUp(changed, true, now)
	}
	return client.IgnoreNotFound(p.Client.Status().Update(ctx, changed))
}

func (p *plugin) showCrash(ctx context.Context, node, fault string) error {
	var ds appsv1.DaemonSet
	if err := p.Client.Get(ctx, client.ObjectKey{Namespace: oracle.OVNNamespace, Name: oracle.OVNNode}, &ds); err != nil {
		return client.IgnoreNotFound(err)
	}
	container := corev1.Container{Name: ovnContainer, Image: ds.Spec.Template.Spec.Containers[0].Image}
	pod := PodOf(oracle.OVNNamespace, oracle.OVNNode, node)
	pod.Labels = ds.Spec.Template.Labels
	pod.Spec = corev1.PodSpec{NodeName: node, HostNetwork: true, Containers: []corev1.Container{container}}
	if err := p.Client.Create(ctx, pod); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	pod.Status = Crashing(container, ovnExit+fault)
	if err := p.Client.Status().Update(ctx, pod); err != nil {
		return err
	}
	p.shown[node] = true
	return nil
}

func (p *plugin) endCrash(ctx context.Context, node string) error {
	err := p.Client.Delete(ctx, PodOf(oracle.OVNNamespace, oracle.OVNNode, node), client.GracePeriodSeconds(0))
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	delete(p.shown, node)
	return nil
}

// PodOf names the Pod object of a workload on a node. Most exist only while they crash, or show a restart.
func PodOf(namespace, workload, node string) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: workload + "-" + node}}
}

// Restarted is the status of an ovnkube-node pod in which ovnkube alone has just restarted.
func Restarted(booted, now time.Time) corev1.PodStatus {
	running := func(name string, since time.Time) corev1.ContainerStatus {
		state := corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(since)}}
		return corev1.ContainerStatus{Name: name, Ready: true, State: state}
	}
	return corev1.PodStatus{
		Phase: corev1.PodRunning, Conditions: sim.PodReadiness(true, now),
		ContainerStatuses: []corev1.ContainerStatus{running(databaseContainer, booted), running(ovnContainer, now)},
	}
}

// Crashing is the status of a pod whose container keeps exiting with these last words.
func Crashing(container corev1.Container, lastWords string) corev1.PodStatus {
	backOff := &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff", Message: "back-off 5m0s restarting failed container"}
	exit := &corev1.ContainerStateTerminated{ExitCode: 1, Reason: "Error", Message: lastWords}
	return corev1.PodStatus{Phase: corev1.PodRunning, ContainerStatuses: []corev1.ContainerStatus{{
		Name: container.Name, Image: container.Image, RestartCount: 5,
		State: corev1.ContainerState{Waiting: backOff}, LastTerminationState: corev1.ContainerState{Terminated: exit},
	}}}
}
