package mco_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	daemon "github.com/openshift/machine-config-operator/pkg/daemon/constants"
	corev1 "k8s.io/api/core/v1"

	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/internal/mco/mcotest"
	"github.com/cnoctl/cnoctl/migrations"
)

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// busyCluster has a worker in each state.
func busyCluster() *cluster {
	c := mcotest.New(1, 7)
	toTargets(c)
	c.Pools["master"].Spec.Paused = true
	c.Update("worker", "worker-0")
	drain(c, "worker-1")
	reboot(c, "worker-2", start)
	c.Nodes["worker-3"].Annotations[daemon.DesiredImageAnnotationKey] = "image"
	degrade(c, "worker-4", "missing\nconfig")
	c.Nodes["worker-5"].Spec.Unschedulable = true
	c.Nodes["worker-6"].Status.Conditions = append(c.Nodes["worker-6"].Status.Conditions,
		corev1.NodeCondition{Type: corev1.NodeNetworkUnavailable, Status: corev1.ConditionTrue})
	c.AddNode("worker-7", "worker")
	return c
}

func TestProgressShowsWhatEachNodeIsDoing(t *testing.T) {
	equal(t, "progress", observe(t, busyCluster()).Progress(migrate), []mco.PoolProgress{
		{Name: "master", Total: 1, Paused: true},
		{Name: "worker", Total: 8, Done: 1, Active: []mco.NodeActivity{
			{Name: "worker-1", Activity: "draining"},
			{Name: "worker-2", Activity: "rebooting"},
			{Name: "worker-3", Activity: "updating"},
			{Name: "worker-4", Activity: "degraded", Reason: "missing config"},
			{Name: "worker-5", Activity: "unavailable", Reason: "cordoned"},
			{Name: "worker-6", Activity: "unavailable", Reason: "NetworkUnavailable"},
			{Name: "worker-7", Activity: "joining"},
		}},
	})
}

func TestProgressWithoutAGoalCountsNodesOnTarget(t *testing.T) {
	c := mcotest.New(3, 0)
	c.Render(unrelated)
	c.Update("master", "master-0")
	s := observe(t, c)
	equal(t, "on target", s.Progress(migrations.Machines{})[0].Done, 1)
	equal(t, "without a migration", s.Progress(finish)[0].Done, 3)
}

func TestTrimNodeChangesNoAnswer(t *testing.T) {
	c := busyCluster()
	whole := observe(t, c)
	for name, n := range c.Nodes {
		n.Annotations["k8s.ovn.org/node-subnets"] = "large"
		n.Status.Images = []corev1.ContainerImage{{Names: []string{"large"}}}
		obj, err := mco.TrimNode(n)
		if err != nil {
			t.Fatal(err)
		}
		n = obj.(*corev1.Node)
		if n.Status.Images != nil || n.Annotations["k8s.ovn.org/node-subnets"] != "" {
			t.Errorf("%s was not trimmed", name)
		}
		c.Nodes[name] = n
	}
	trimmed := observe(t, c)
	equal(t, "progress", trimmed.Progress(migrate), whole.Progress(migrate))
	equal(t, "obstacles", trimmed.Obstacles(mco.Wait{Now: start.AddDate(0, 0, 1)}), whole.Obstacles(mco.Wait{Now: start.AddDate(0, 0, 1)}))
	equal(t, "boot IDs", trimmed.BootIDs(), whole.BootIDs())
}

func TestMixedPoolsAreThosePartWayThroughAMigration(t *testing.T) {
	for _, tc := range []struct {
		name  string
		stage func(c *cluster)
		want  []string
	}{
		{"no migration", func(c *cluster) { c.Render(unrelated); c.AddNode("new", "worker") }, nil},
		{"fully migrated", toNodes, nil},
		{"a missing config is no migration", func(c *cluster) { c.Annotate("worker-0", c.Target("worker"), "absent", "Degraded") }, nil},
		{"a missing config during one", func(c *cluster) {
			toNodes(c)
			c.Annotate("worker-0", "absent", "absent", "Degraded")
		}, []string{"worker (2 of 3 nodes carry the migration)"}},
		{"half way", func(c *cluster) { toTargets(c); c.Roll("master"); c.Update("worker", "worker-0") }, []string{"worker (1 of 3 nodes carry the migration)"}},
		{"published only", func(c *cluster) { c.Publish(&numbers) }, []string{"master (0 of 1 nodes carry the migration)", "worker (0 of 3 nodes carry the migration)"}},
		{"removed by hand", func(c *cluster) { toNodes(c); c.Publish(nil) }, []string{"master (1 of 1 nodes carry the migration)", "worker (3 of 3 nodes carry the migration)"}},
		{"a node is still bound for it", func(c *cluster) {
			toTargets(c)
			drain(c, "worker-0")
			toTemplates(c, nil)
			c.Render(mcotest.Content{})
		}, []string{"worker (0 of 3 nodes carry the migration)"}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			c := mcotest.New(1, 3)
			tc.stage(c)
			equal(t, "mixed pools", observe(t, c).MixedPools(), tc.want)
		})
	}
}

func TestWindowsNodesAndEmptyPoolsDoNotDelayTheWait(t *testing.T) {
	c := mcotest.New(1, 1)
	c.AddPool("arbiter", 1, "arbiter")
	c.AddPool("infra", 1, "worker", "infra")
	toNodes(c)
	c.AddPool("spare", 0, "spare")
	c.AddNode("win", "worker").Labels[corev1.LabelOSStable] = "windows"
	c.SetReady("win", false, start)
	s := observe(t, c)
	v := s.Finished(migrate, after(0))
	want{}.check(t, v)
	equal(t, "pools", s.PoolNames(), []string{"arbiter", "infra", "master", "worker"})
	equal(t, "roles", s.Roles(), []string{"arbiter", "master", "worker"})
	equal(t, "Windows nodes", s.WindowsNodes(), []string{"win"})
	c.SetReady("infra-0", false, start)
	equal(t, "NotReady nodes", observe(t, c).NotReadyNodes(), 1)
}

func TestIPsecMachineConfigsAreToldApartByOwner(t *testing.T) {
	c := mcotest.New(1, 1)
	c.Render(mcotest.IPsec())
	c.PutConfig(mcotest.Config("80-ipsec-master-extensions", "master", mcotest.IPsec()))
	c.PutConfig(mcotest.Config("rendered-by-hand", "worker", mcotest.IPsec()))
	addUsers := func(role string) {
		mc := mcotest.Config("99-own-"+role, role, mcotest.Content{})
		mc.Annotations = map[string]string{"user-ipsec-machine-config": "true"}
		c.PutConfig(mc)
	}
	addUsers("master")
	s := observe(t, c)
	equal(t, "foreign", s.ForeignIPsec(), []string{"99-own-master", "rendered-by-hand"})
	equal(t, "user's, one role", s.UserIPsec(), false)
	equal(t, "has master's", s.HasMachineConfig("80-ipsec-master-extensions"), true)
	equal(t, "has worker's", s.HasMachineConfig("80-ipsec-worker-extensions"), false)
	addUsers("worker")
	equal(t, "user's, both roles", observe(t, c).UserIPsec(), true)
}

func BenchmarkObserve2000Nodes(b *testing.B) {
	c := mcotest.New(3, 1997)
	toTargets(c)
	o := mco.NewObserver(c)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := o.Observe(b.Context(), c); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkFinished2000Nodes(b *testing.B) {
	c := mcotest.New(3, 1997)
	toNodes(c)
	s := observe(b, c)
	b.ReportAllocs()
	for b.Loop() {
		if !s.Finished(migrate, after(0)).Done {
			b.Fatal("not finished")
		}
	}
}
