package safety_test

import (
	"slices"
	"testing"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/cnoctl/cnoctl/internal/sandbox"
)

// topology is a kind of cluster, made from one with two workers.
type topology struct {
	name    string
	masters int
	arbiter bool
	shape   func(*world)
	// lacks names the scenarios that do not apply there.
	lacks []string
}

func withoutWorkers(w *world) {
	must(w.t, w.DeleteNode(w.ctx, "worker-0"))
	must(w.t, w.DeleteNode(w.ctx, "worker-1"))
}

func topologies() []topology {
	noSDN := []string{"network type"}
	return []topology{
		{name: "single node", masters: 1, shape: withoutWorkers},
		{name: "compact", masters: 3, shape: withoutWorkers},
		{name: "two nodes with fencing", masters: 2, lacks: noSDN, shape: func(w *world) {
			withoutWorkers(w)
			infra := find[configv1.Infrastructure](w.store, "", "cluster").DeepCopy()
			infra.Status.ControlPlaneTopology = configv1.DualReplicaTopologyMode
			must(w.t, w.Client.Status().Update(w.ctx, infra))
		}},
		// IPsec there needs a MachineConfig, and has tests of its own.
		{name: "arbiter", masters: 2, arbiter: true, lacks: []string{"network type", "ipsec enable", "ipsec disable"}, shape: withoutWorkers},
		{name: "windows worker", masters: 1, lacks: noSDN, shape: func(w *world) {
			must(w.t, w.AddNode(w.ctx, "win", sandbox.NodeOptions{Windows: true}))
		}},
		{name: "rhel worker", masters: 1, lacks: []string{"ipsec enable"}, shape: func(w *world) {
			w.install("rhel", "Red Hat Enterprise Linux 8.10 (Ootpa)")
		}},
	}
}

func TestEachChangeEndsOnEachKindOfCluster(t *testing.T) {
	t.Parallel()
	played := []string{
		"mtu", "ipsec enable", "ipsec disable", "gateway mode", "subnets", "expansion", "dual stack", "network type", "force-reset",
	}
	for _, kind := range topologies() {
		for _, s := range changes() {
			if !slices.Contains(played, s.name) || slices.Contains(kind.lacks, s.name) {
				continue
			}
			t.Run(kind.name+"/"+s.name, func(t *testing.T) {
				t.Parallel()
				s.cluster.Masters, s.cluster.Arbiter = kind.masters, kind.arbiter
				w := newWorld(t, besideStock, s.cluster)
				kind.shape(w)
				w.rest()
				w.observer.begin()
				s.play(w)
				last := w.observer.seen.current()
				w.expect(last.Kind+" "+last.Phase == s.ending && gistOf(w.observer.seen.applied) == s.applied, "want %s", s.ending)
				w.expect(w.observer.reboots()["master-0"] == s.reboots[0], "reboots: %v", w.observer.reboots())
			})
		}
	}
}
