package mco_test

import (
	"fmt"
	"testing"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	daemon "github.com/openshift/machine-config-operator/pkg/daemon/constants"
	corev1 "k8s.io/api/core/v1"

	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/internal/mco/mcotest"
	"github.com/cnoctl/cnoctl/migrations"
)

const (
	oneWorkerLeft = "pool master 3/3, pool worker 2/3"
	nobodyMoved   = "pool master 0/3, pool worker 0/3"
	renderBoth    = "the MCO to render the change for pools master, worker"
	notice        = "the MCO to notice the MTU migration"
)

func TestMigrationIsReachedOnlyWhenEveryNodeRunsIt(t *testing.T) {
	other := migrations.MTUNumbers{NetworkTo: 1300, MachineTo: 1500}
	for _, tc := range []struct {
		name  string
		stage func(c *cluster)
		want  string
	}{
		{"not published", func(*cluster) {}, "the cluster network config to show the MTU migration"},
		{"no network config", func(c *cluster) { toNodes(c); c.Network = nil }, "the cluster network config to exist"},
		{"no ControllerConfig", func(c *cluster) { toNodes(c); c.Controller = nil }, "the MCO to create its ControllerConfig"},
		{"published while the pools still say Updated", func(c *cluster) { c.Publish(&numbers) }, notice},
		{"noticed with a stale Completed", func(c *cluster) { c.Publish(&numbers); c.Notice() }, "the MCO to update its templates"},
		{"templates written, nothing rendered", func(c *cluster) { toTemplates(c, &numbers) }, renderBoth},
		{"one pool rendered and rolled before the other is rendered", func(c *cluster) {
			toTemplates(c, &numbers)
			c.Render(mcotest.Migration(numbers), "master")
			c.Roll("master")
		}, "the MCO to render the change for pool worker"},
		{"targets moved, status not yet", toTargets, nobodyMoved},
		{"rolled while nobody watched", toNodes, ""},
		{"picked node still says Done", func(c *cluster) {
			old := c.Target("worker")
			toNodes(c)
			c.Annotate("worker-1", old, c.Target("worker"), "Done")
		}, oneWorkerLeft},
		{"uncordoned but still Working", func(c *cluster) {
			toNodes(c)
			c.Annotate("worker-1", c.Target("worker"), c.Target("worker"), "Working")
		}, oneWorkerLeft},
		{"layered image not yet booted", func(c *cluster) {
			toNodes(c)
			c.Nodes["worker-1"].Annotations[daemon.DesiredImageAnnotationKey] = "image"
		}, oneWorkerLeft},
		{"an unrelated config rolls first", func(c *cluster) { toTemplates(c, &numbers); c.Render(unrelated); c.Roll() }, renderBoth},
		{"an unrelated config lands mid-roll", func(c *cluster) {
			toTargets(c)
			c.Roll("master")
			c.Render(alsoUnrelated())
			c.Roll("worker")
		}, ""},
		{"nodes carry other numbers", func(c *cluster) {
			c.Render(mcotest.Migration(other))
			c.Roll()
			toTargets(c)
		}, nobodyMoved},
		{"the MCO still holds other numbers", func(c *cluster) { toTemplates(c, &other); c.Publish(&numbers) }, notice},
		{"the MCO holds another network.from", func(c *cluster) {
			toNodes(c)
			*c.Network.Status.Migration.MTU.Network.From = 1380
		}, notice},
		{"removed by hand after the nodes got it", func(c *cluster) { toNodes(c); c.Publish(nil) }, "the cluster network config to show the MTU migration"},
		{"3 of 24 workers", func(c *cluster) {
			c.AddPool("worker", 24, "worker")
			toTargets(c)
			c.Roll("master")
			c.Update("worker", "worker-0", "worker-1", "worker-2")
		}, "pool master 3/3, pool worker 3/24"},
		{"custom pool lags and an empty one never renders", func(c *cluster) {
			c.AddPool("infra", 2, "worker", "infra")
			toTargets(c)
			c.AddPool("spare", 0, "worker", "spare")
			c.Roll("master", "worker")
		}, "pool infra 0/2, pool master 3/3, pool worker 3/3"},
		{"many pools: the unfinished are named", func(c *cluster) {
			for i := range 4 {
				c.AddPool(fmt.Sprint("p", i), 1, "worker")
			}
			toTargets(c)
			c.Roll("master", "p0", "p1", "p2")
		}, "pool p3 0/1, pool worker 0/3, pool master 3/3 and 3 more"},
		{"compact cluster: masters are workers too", func(c *cluster) {
			*c = *mcotest.New(3, 0)
			toNodes(c)
			c.Nodes["master-0"].Labels[mcotest.RoleLabel+"worker"] = ""
			c.Render(mcotest.Content{}, "worker")
		}, ""},
		{"node joins without annotations", func(c *cluster) { toNodes(c); c.AddNode("new", "worker") }, "pool master 3/3, pool worker 3/4"},
		{"node joins on the old config", func(c *cluster) {
			old := c.Target("worker")
			toNodes(c)
			c.AddNode("new", "worker")
			c.Annotate("new", old, old, "Done")
		}, "pool master 3/3, pool worker 3/4"},
		{"last node deleted mid-roll", func(c *cluster) {
			toTargets(c)
			c.Roll("master")
			c.Update("worker", "worker-0", "worker-1")
			delete(c.Nodes, "worker-2")
		}, ""},
		{"Done before Ready", func(c *cluster) {
			toTargets(c)
			c.Roll("master")
			c.Update("worker", "worker-0", "worker-1", "worker-2")
			c.SetReady("worker-2", false, start)
		}, oneWorkerLeft},
		{"cordoned once it carries the change", func(c *cluster) { toNodes(c); c.Nodes["worker-0"].Spec.Unschedulable = true }, ""},
		{"paused once it carries the change", func(c *cluster) { toNodes(c); c.Pools["worker"].Spec.Paused = true }, ""},
	} {
		t.Run(tc.name, func(t *testing.T) {
			c := mcotest.New(3, 3)
			tc.stage(c)
			want{message: tc.want}.check(t, observe(t, c).Reached(migrate, after(time.Minute)))
		})
	}
}

func TestEndOfMigrationIsNotTheNegationOfItsStart(t *testing.T) {
	cleared := func(c *cluster) { toTemplates(c, nil); c.Render(mcotest.Content{}) }
	for _, tc := range []struct {
		name  string
		stage func(c *cluster)
		want  string
	}{
		{"still published", toNodes, "the cluster network config to show the end of the MTU migration"},
		{"cleared, not noticed", func(c *cluster) { toNodes(c); c.Publish(nil) }, "the MCO to notice the end of the MTU migration"},
		{"targets back at their original names", func(c *cluster) { toNodes(c); cleared(c) }, nobodyMoved},
		{"nodes back at their original names", func(c *cluster) { toNodes(c); cleared(c); c.Roll() }, ""},
		{"aborted after the MCO noticed", func(c *cluster) { toTemplates(c, &numbers); c.Publish(nil) }, "the MCO to notice the end of the MTU migration"},
		{"aborted with a node under way", func(c *cluster) { toTargets(c); drain(c, "worker-0"); cleared(c) }, oneWorkerLeft},
		{"a node's config is missing", func(c *cluster) { c.Annotate("worker-0", "rendered-lost", "rendered-lost", "Done") }, oneWorkerLeft},
		{"a target cannot be decoded", func(c *cluster) { c.Configs[c.Target("worker")].Spec.Config.Raw = []byte(`{"systemd":7}`) },
			"the MCO to render the change for pool worker"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			c := mcotest.New(3, 3)
			tc.stage(c)
			want{message: tc.want}.check(t, observe(t, c).Reached(finish, after(time.Minute)))
		})
	}
}

func TestIPsecFollowsItsMachineConfigsToEveryPool(t *testing.T) {
	present := migrations.Machines{IPsec: migrations.HostSupportPresent}
	gone := migrations.Machines{IPsec: migrations.HostSupportGone}
	c := mcotest.New(3, 3)
	expect := func(goal migrations.Machines, w want) {
		t.Helper()
		w.check(t, observe(t, c).Reached(goal, after(time.Minute)))
	}
	c.PutConfig(mcotest.Config("80-ipsec-master-extensions", "master", mcotest.IPsec()))
	expect(present, want{message: "a MachineConfig with IPsec host support for pool worker"})
	c.PutConfig(mcotest.Config("80-ipsec-worker-extensions", "worker", mcotest.IPsec()))
	expect(present, want{message: renderBoth})
	expect(gone, want{message: "the removal of IPsec host support from MachineConfigs 80-ipsec-master-extensions, 80-ipsec-worker-extensions"})
	c.Render(mcotest.IPsec())
	c.Roll("master")
	c.Update("worker", "worker-0", "worker-1")
	expect(present, want{message: oneWorkerLeft})
	c.Roll()
	expect(present, want{})

	c.AddPool("arbiter", 1, "arbiter")
	expect(present, want{message: "a MachineConfig with IPsec host support for pool arbiter", cause: mco.ConfigNotSelected, block: "pool arbiter"})

	clear(c.Configs["80-ipsec-master-extensions"].Labels) // selected by no pool
	delete(c.Configs, "80-ipsec-worker-extensions")
	expect(present, want{message: "a MachineConfig with IPsec host support for pools arbiter, master, worker", cause: mco.ConfigNotSelected})
	expect(gone, want{message: renderBoth})
	c.Render(mcotest.Content{})
	c.Roll()
	expect(gone, want{})
}

func TestTargetedNeedsBothHalvesOfAMergedRound(t *testing.T) {
	file := migrations.HostFile{Path: "/etc/motd", Contents: "hello"}
	goal := migrations.Machines{NoMTUMigration: true, Files: []migrations.HostFile{file}}
	c := mcotest.New(3, 3)
	toNodes(c)
	for _, role := range []string{"master", "worker"} {
		c.Pools[role].Spec.Paused = true
		c.PutConfig(mcotest.Config("99-"+role, role, unrelated))
	}
	toTemplates(c, nil)
	c.Render(alsoUnrelated()) // the MachineConfig overtook the network change
	want{message: renderBoth}.check(t, observe(t, c).Targeted(goal, after(time.Minute)))
	c.Render(unrelated)
	want{}.check(t, observe(t, c).Targeted(goal, after(time.Minute)))
}

func TestFinishedAlsoWaitsForThePools(t *testing.T) {
	const settle = "pool worker to settle"
	for _, tc := range []struct {
		name  string
		stage func(c *cluster)
		want  string
	}{
		{"at rest", func(*cluster) {}, ""},
		{"generation not observed", func(c *cluster) { c.Pools["worker"].Generation++ }, settle},
		{"status names the old config", func(c *cluster) { c.Pools["worker"].Status.Configuration.Name = "old" }, settle},
		{"count trails", func(c *cluster) { c.Pools["worker"].Status.UpdatedMachineCount-- }, settle},
		{"an unrelated config is still to roll", func(c *cluster) { c.Render(alsoUnrelated(), "worker") }, "pool master 3/3, pool worker 0/3"},
		{"an empty pool trails", func(c *cluster) { c.AddPool("spare", 0, "worker"); c.Pools["spare"].Generation++ }, ""},
	} {
		t.Run(tc.name, func(t *testing.T) {
			c := mcotest.New(3, 3)
			toNodes(c)
			tc.stage(c)
			s := observe(t, c)
			want{}.check(t, s.Reached(migrate, after(time.Minute)))
			want{message: tc.want}.check(t, s.Finished(migrate, after(time.Minute)))
		})
	}
}

func TestQuietNeedsEveryPoolAtRest(t *testing.T) {
	const settle = "pool worker to settle"
	for _, tc := range []struct {
		name  string
		stage func(c *cluster)
		want  want
	}{
		{"at rest", func(*cluster) {}, want{}},
		{"paused by us", func(c *cluster) { c.Pools["master"].Spec.Paused = true }, want{}},
		{"empty pool paused", func(c *cluster) { c.AddPool("spare", 0, "worker"); c.Pools["spare"].Spec.Paused = true }, want{}},
		{"paused by another", func(c *cluster) { c.Pools["worker"].Spec.Paused = true }, want{message: settle, cause: mco.PoolPaused}},
		{"new target", func(c *cluster) { c.Render(unrelated, "worker") }, want{message: "pool master 3/3, pool worker 0/3"}},
		{"cordoned node", func(c *cluster) {
			c.Nodes["worker-0"].Spec.Unschedulable = true
			c.Pools["worker"].Status.Conditions[0].Status = corev1.ConditionFalse
		}, want{message: settle, cause: mco.NodeUnavailable}},
		{"RenderDegraded beside Updated", func(c *cluster) { setWorkerCondition(c, mcfgv1.MachineConfigPoolRenderDegraded, "bad", start) },
			want{message: settle, cause: mco.RenderDegraded}},
		{"no pools", func(c *cluster) { clear(c.Pools) }, want{message: "a machine config pool with machines", cause: mco.NoPools}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			c := mcotest.New(3, 3)
			tc.stage(c)
			w := after(time.Minute)
			pausedByUs(c, "master")
			tc.want.check(t, observe(t, c).Quiet(w))
		})
	}
}
