//go:build linux

package kubelet

import (
	"context"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// volumeRefresh is how often ConfigMaps and Secrets are read again. A real kubelet takes up to a minute.
const volumeRefresh = 30 * time.Second

// pod is one pod on this node, from when the kubelet first sees it.
type pod struct {
	*corev1.Pod
	kubelet *Kubelet
	// life ends when the pod is deleted or the kubelet stops.
	life         context.Context
	cancel       context.CancelFunc
	graceSeconds atomic.Int64
	// changed wakes the reporter.
	changed chan struct{}

	volumesMu sync.Mutex
	tokens    map[string]token

	// mu guards the addresses and each container's status.
	mu                sync.Mutex
	addresses         []string
	inits, containers []*container
}

func newPod(ctx context.Context, k *Kubelet, object *corev1.Pod) *pod {
	p := &pod{Pod: object, kubelet: k, changed: make(chan struct{}, 1), tokens: map[string]token{}}
	p.life, p.cancel = context.WithCancel(ctx)
	for _, spec := range object.Spec.InitContainers {
		p.inits = append(p.inits, newContainer(p, spec, true))
	}
	for _, spec := range object.Spec.Containers {
		p.containers = append(p.containers, newContainer(p, spec, false))
	}
	if object.DeletionTimestamp != nil {
		p.cancel()
	}
	return p
}

func (p *pod) end(graceSeconds int64) {
	p.graceSeconds.Store(graceSeconds)
	p.cancel()
}

func (p *pod) logf(format string, args ...any) {
	p.kubelet.Log.Printf("%s: "+format, append([]any{p.Name}, args...)...)
}

// run sees the pod through to its deletion, or until the kubelet stops.
func (p *pod) run(ctx context.Context) {
	reporting, stopReporting := context.WithCancel(ctx)
	var reporter sync.WaitGroup
	defer reporter.Wait()
	defer stopReporting()
	finished := p.Status.Phase == corev1.PodSucceeded || p.Status.Phase == corev1.PodFailed
	if !finished {
		reporter.Go(func() { p.report(reporting) })
		if slices.Contains(p.kubelet.NotRun, p.Labels["app"]) {
			p.pretend()
		} else {
			p.runContainers(ctx)
		}
	}
	<-p.life.Done()
	p.kubelet.persist(ctx, p.Name+": deleting", func() error { return p.remove(ctx) })
}

// pretend calls every container ready, and says in its status that it is not run.
func (p *pod) pretend() {
	p.logf("NOT RUN")
	for _, c := range p.inits {
		c.update(func(s *corev1.ContainerStatus) {
			s.State = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: "NotRun"}}
		})
	}
	for _, c := range p.containers {
		c.update(func(s *corev1.ContainerStatus) { s.Ready, s.ContainerID, s.State = true, "lab://not-run", running() })
	}
}

func (p *pod) runContainers(ctx context.Context) {
	k := p.kubelet
	p.touch()
	if !k.persist(p.life, p.Name+": mounting volumes", p.writeVolumes) {
		return
	}
	defer p.disconnect(ctx)
	if !k.persist(p.life, p.Name+": connecting", func() error { return p.connect(ctx) }) {
		return
	}
	for _, c := range p.inits {
		if !c.supervise(ctx, func() {}) {
			return
		}
	}
	var supervisors sync.WaitGroup
	// As in the kubelet, a container starts only when the postStart hook of the one before has ended.
	for _, c := range p.containers {
		started := make(chan struct{})
		supervisors.Go(func() { c.supervise(ctx, sync.OnceFunc(func() { close(started) })) })
		<-started
	}
	k.working.Go(func() {
		for sleep(p.life, k.scaled(volumeRefresh)) {
			k.persist(p.life, p.Name+": refreshing volumes", p.writeVolumes)
		}
	})
	supervisors.Wait()
}

func (p *pod) remove(ctx context.Context) error {
	p.volumesMu.Lock()
	defer p.volumesMu.Unlock()
	if err := p.kubelet.Host.Do(func() error { return os.RemoveAll(p.dir()) }); err != nil {
		return err
	}
	err := p.kubelet.Client.CoreV1().Pods(p.Namespace).Delete(ctx, p.Name, metav1.DeleteOptions{
		GracePeriodSeconds: new(int64(0)), Preconditions: metav1.NewUIDPreconditions(string(p.UID)),
	})
	if isGone(err) || apierrors.IsConflict(err) {
		return nil
	}
	return err
}

// isGone allows for the Node authorizer, which forbids a kubelet to ask after a pod that it no longer has.
func isGone(err error) bool { return apierrors.IsNotFound(err) || apierrors.IsForbidden(err) }
