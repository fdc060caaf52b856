package cluster

import (
	"maps"
	"sync"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/kube/workload"
)

// A pass costs more with each node, so the time between passes grows with the cluster.
const (
	gapPerNode = 100 * time.Microsecond
	// progressGapPerNode is for the status updates that rebooting nodes cause. There are
	// thousands, and while a pool is still updating, a pass can do little but count them.
	progressGapPerNode = time.Millisecond
)

// Pacer limits how often watch events wake a loop. An event after a quiet time wakes it
// at once, and those that follow too soon are merged into one later wake. None is dropped.
type Pacer struct {
	wake  func()
	nodes func() int

	mu sync.Mutex
	// last is the time of the last wake, and due that of the next; zero if none is scheduled.
	last, due     time.Time
	updatingPools sets.Set[string]
}

// Paced returns a Pacer for a loop that reads this cluster's machines.
func (c *Cluster) Paced(wake func()) *Pacer {
	return &Pacer{wake: wake, nodes: c.observer.Nodes, updatingPools: sets.New[string]()}
}

// Wake asks for a pass soon.
func (p *Pacer) Wake() { p.Changed(nil, nil) }

// Changed is a kube.Listener.
func (p *Pacer) Changed(before, after client.Object) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.trackPool(before, after)
	gap := gapPerNode
	if len(p.updatingPools) > 0 && onlyProgress(before, after) {
		gap = progressGapPerNode
	}
	p.wakeBy(p.last.Add(gap * time.Duration(p.nodes())))
}

func (p *Pacer) trackPool(before, after client.Object) {
	if pool, is := before.(*mcfgv1.MachineConfigPool); is {
		p.updatingPools.Delete(pool.Name)
	}
	if pool, is := after.(*mcfgv1.MachineConfigPool); is && updating(pool) {
		p.updatingPools.Insert(pool.Name)
	}
}

// wakeBy must be called with the lock held.
func (p *Pacer) wakeBy(due time.Time) {
	alreadyScheduled := !p.due.IsZero() && !p.due.After(due)
	if alreadyScheduled {
		return
	}
	if !due.After(time.Now()) {
		p.wakeNow()
		return
	}
	p.due = due
	time.AfterFunc(time.Until(due), func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		// Otherwise an earlier wake has taken this one's place.
		if p.due.Equal(due) {
			p.wakeNow()
		}
	})
}

func (p *Pacer) wakeNow() {
	p.last, p.due = time.Now(), time.Time{}
	p.wake()
}

func updating(pool *mcfgv1.MachineConfigPool) bool {
	return !pool.Spec.Paused && pool.Status.UpdatedMachineCount < pool.Status.MachineCount
}

// onlyProgress reports whether a change is one of those that a node's reboot causes.
func onlyProgress(before, after client.Object) bool {
	if before == nil {
		return false
	}
	switch after := after.(type) {
	case *corev1.Node:
		return true
	case *mcfgv1.MachineConfigPool:
		return updating(after) && onlyStatusChanged(before, after)
	case *appsv1.DaemonSet:
		return onlyStatusChanged(before, after)
	case *unstructured.Unstructured:
		return workload.Is(after) && onlyStatusChanged(before, after)
	}
	return false
}

func onlyStatusChanged(before, after client.Object) bool {
	return before.GetUID() == after.GetUID() && before.GetGeneration() == after.GetGeneration() &&
		maps.Equal(before.GetLabels(), after.GetLabels()) && maps.Equal(before.GetAnnotations(), after.GetAnnotations())
}
