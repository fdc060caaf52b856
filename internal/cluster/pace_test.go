package cluster

import (
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// expectWakes plays events to the Pacer of 100 nodes, on a fake clock. Times are in milliseconds.
func expectWakes(t *testing.T, want []int64, play func(*Pacer)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		var mu sync.Mutex
		var woken []int64
		began := time.Now()
		p := New(nil, time.Now).Paced(func() {
			mu.Lock()
			defer mu.Unlock()
			woken = append(woken, time.Since(began).Milliseconds())
		})
		p.nodes = func() int { return 100 }
		play(p)
		time.Sleep(time.Minute)
		mu.Lock()
		defer mu.Unlock()
		if !slices.Equal(woken, want) {
			t.Errorf("woken at %v ms, want %v", woken, want)
		}
	})
}

func poolAt(name string, updated int32) *mcfgv1.MachineConfigPool {
	pool := &mcfgv1.MachineConfigPool{Status: mcfgv1.MachineConfigPoolStatus{MachineCount: 50, UpdatedMachineCount: updated}}
	pool.Name = name
	return pool
}

func operand(kind string, generation int64, label string) client.Object {
	obj := &unstructured.Unstructured{}
	obj.SetKind(kind)
	obj.SetGeneration(generation)
	obj.SetLabels(map[string]string{"app": label})
	return obj
}

func TestABurstOfEventsWakesAtOnceAndAgainAfterTheLast(t *testing.T) {
	expectWakes(t, []int64{0, 10, 20, 30}, func(p *Pacer) {
		for range 8 {
			p.Wake()
			time.Sleep(3 * time.Millisecond)
		}
	})
}

func TestWhileAPoolUpdatesOnlyProgressWaitsLonger(t *testing.T) {
	const soon, later = 10, 100
	node, deployment, edited := &corev1.Node{}, operand("Deployment", 1, "a"), poolAt("worker", 1)
	edited.Generation++
	for name, c := range map[string]struct {
		before, after client.Object
		want          int64
	}{
		"a node's update":          {node, node, later},
		"a pool's count":           {poolAt("worker", 1), poolAt("worker", 2), later},
		"a workload's status":      {deployment, deployment, later},
		"a DaemonSet's status":     {&appsv1.DaemonSet{}, &appsv1.DaemonSet{}, later},
		"a new node":               {nil, node, soon},
		"a deleted node":           {node, nil, soon},
		"another pool's last node": {poolAt("master", 49), poolAt("master", 50), soon},
		"a pool's spec":            {poolAt("worker", 1), edited, soon},
		"a workload's spec":        {deployment, operand("Deployment", 2, "a"), soon},
		"a workload's label":       {deployment, operand("Deployment", 1, "b"), soon},
		"a deleted workload":       {deployment, nil, soon},
		"a ConfigMap's data":       {operand("ConfigMap", 0, "a"), operand("ConfigMap", 0, "a"), soon},
		"the operator's status":    {&operv1.Network{}, &operv1.Network{}, soon},
	} {
		t.Run(name, func(t *testing.T) {
			expectWakes(t, []int64{0, c.want}, func(p *Pacer) {
				p.Changed(nil, poolAt("worker", 1))
				p.Changed(c.before, c.after)
			})
		})
	}
}

func TestProgressIsUrgentAgainOnceNoPoolUpdates(t *testing.T) {
	node, paused := &corev1.Node{}, poolAt("worker", 49)
	paused.Spec.Paused = true
	for name, after := range map[string]client.Object{"finished": poolAt("worker", 50), "paused": paused, "deleted": nil} {
		t.Run(name, func(t *testing.T) {
			// The wake at 30 takes the place of the one that was due at 100.
			expectWakes(t, []int64{0, 30, 40}, func(p *Pacer) {
				p.Changed(nil, poolAt("worker", 49))
				p.Changed(node, node)
				time.Sleep(30 * time.Millisecond)
				p.Changed(poolAt("worker", 49), after)
				p.Changed(node, node)
			})
		})
	}
}
