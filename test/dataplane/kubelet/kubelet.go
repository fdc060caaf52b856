//go:build linux

// Package kubelet stands in for the kubelet and the container runtime of one host. It runs the pods that
// are bound to its node, and reports of them and of the node only what their processes show.
//
// It repeats a failing readiness probe every second, so rollouts move as early as they ever could, and it restarts a
// container after at most five seconds. What it cannot do, such as an HTTP probe or a bidirectional mount, keeps the
// container from starting.
package kubelet

import (
	"context"
	"errors"
	"log"
	"net/netip"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"

	"github.com/cnoctl/cnoctl/test/dataplane/machine"
)

// Options describe a kubelet.
type Options struct {
	Node      string
	Addresses []netip.Addr
	Host      *machine.Host
	Client    kubernetes.Interface
	// Log gets a line for each event, and LogDir a file for each container.
	Log    *log.Logger
	LogDir string
	// Slowness multiplies every wait, and the periods and timeouts of probes.
	Slowness int
	// NotRun has the values of the label app whose pods are called ready without being run.
	NotRun []string
	// AfterCNI is called with the name, under /run/netns, of each pod's new network.
	AfterCNI func(network string) error
}

// Kubelet is a running kubelet.
type Kubelet struct {
	Options
	bootID  string
	stop    context.CancelFunc
	working sync.WaitGroup

	mu   sync.Mutex
	pods map[types.UID]*pod
}

// Start starts a kubelet, which runs until Shutdown.
func Start(opts Options) *Kubelet {
	ctx, stop := context.WithCancel(context.Background())
	k := &Kubelet{Options: opts, bootID: string(uuid.NewUUID()), stop: stop, pods: map[types.UID]*pod{}}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(k.Client.CoreV1().RESTClient(), "pods", "", k.ownPods()),
		ObjectType:    &corev1.Pod{},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(obj any) { k.notice(ctx, obj.(*corev1.Pod)) },
			UpdateFunc: func(_, obj any) { k.notice(ctx, obj.(*corev1.Pod)) },
			DeleteFunc: k.forget,
		},
	})
	k.working.Go(func() { informer.RunWithContext(ctx) })
	k.working.Go(func() { k.reportNode(ctx) })
	return k
}

func (k *Kubelet) ownPods() fields.Selector {
	return fields.OneTermEqualSelector("spec.nodeName", k.Node)
}

func (k *Kubelet) notice(ctx context.Context, object *corev1.Pod) {
	k.mu.Lock()
	defer k.mu.Unlock()
	p := k.pods[object.UID]
	if p == nil {
		p = newPod(ctx, k, object)
		k.pods[object.UID] = p
		k.working.Go(func() { p.run(ctx) })
	}
	if object.DeletionTimestamp != nil {
		p.end(*object.DeletionGracePeriodSeconds)
	}
}

func (k *Kubelet) forget(obj any) {
	if missed, ok := obj.(cache.DeletedFinalStateUnknown); ok {
		obj = missed.Obj
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	uid := obj.(*corev1.Pod).UID
	if p := k.pods[uid]; p != nil {
		p.end(0)
		delete(k.pods, uid)
	}
}

// Shutdown ends the kubelet and leaves the containers running, for the power cut that follows. It marks the
// node and its pods as not ready, which on a real cluster the node controller does once the kubelet is silent.
func (k *Kubelet) Shutdown() error {
	k.stop()
	k.working.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), k.scaled(10*time.Second))
	defer cancel()
	return errors.Join(k.reportPodsDown(ctx), k.reportNodeDown(ctx))
}

func (k *Kubelet) scaled(d time.Duration) time.Duration { return d * time.Duration(k.Slowness) }

func (k *Kubelet) seconds(n int32) time.Duration { return k.scaled(time.Duration(n) * time.Second) }

// sleep reports whether the whole time passed.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// persist tries something every second, and reports whether it worked before the context ended.
func (k *Kubelet) persist(ctx context.Context, what string, try func() error) bool {
	for last := ""; ctx.Err() == nil; sleep(ctx, time.Second) {
		err := try()
		if err == nil {
			return true
		}
		if err.Error() != last && ctx.Err() == nil {
			last = err.Error()
			k.Log.Printf("%s: %v", what, err)
		}
	}
	return false
}
