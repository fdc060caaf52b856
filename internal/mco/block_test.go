package mco_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/internal/mco/mcotest"
	"github.com/cnoctl/cnoctl/internal/names"
)

func TestRollNamesWhatHoldsItUp(t *testing.T) {
	cordon := func(c *cluster, node string) { c.Nodes[node].Spec.Unschedulable = true }
	for _, tc := range []struct {
		name   string
		stage  func(c *cluster)
		waited time.Duration
		want   want
	}{
		{"paused", func(c *cluster) { c.Pools["worker"].Spec.Paused = true }, 0, want{cause: mco.PoolPaused, block: "pool worker is paused"}},
		{"a finished pool is paused", func(c *cluster) { c.Pools["master"].Spec.Paused = true }, 0, want{}},
		{"cordoned", func(c *cluster) { cordon(c, "worker-2") }, 0,
			want{cause: mco.NodeUnavailable, block: "worker-2 (cordoned)", next: "oc adm uncordon worker-2"}},
		{"NotReady", func(c *cluster) { c.SetReady("worker-2", false, start) }, 0,
			want{cause: mco.NodeUnavailable, block: "worker-2 (NotReady)", next: "oc describe node worker-2"}},
		{"disk pressure", func(c *cluster) {
			status := &c.Nodes["worker-2"].Status
			status.Conditions = append(status.Conditions, corev1.NodeCondition{Type: corev1.NodeDiskPressure, Status: corev1.ConditionTrue})
		}, 0, want{cause: mco.NodeUnavailable, block: "worker-2 (DiskPressure)"}},
		{"a finished node uses the budget", func(c *cluster) { cordon(c, "worker-0") }, 0, want{cause: mco.NodeUnavailable, block: "worker-0"}},
		{"a finished node leaves room", func(c *cluster) {
			cordon(c, "worker-0")
			c.Pools["worker"].Spec.MaxUnavailable = new(intstr.FromString("70%"))
		}, 0, want{}},
		{"draining", func(c *cluster) { drain(c, "worker-2") }, 10 * time.Minute, want{}},
		{"drain overdue", func(c *cluster) { drain(c, "worker-2") }, 11 * time.Minute, want{cause: mco.DrainBlocked, block: "pool worker: draining node worker-2"}},
		{"draining hours into the roll", func(c *cluster) {
			drain(c, "worker-2")
			c.SetReady("worker-1", true, start.Add(295*time.Minute))
		}, 5 * time.Hour, want{}},
		{"draining after the pool started late", func(c *cluster) {
			drain(c, "worker-2")
			setWorkerCondition(c, mcfgv1.MachineConfigPoolUpdating, "", start.Add(55*time.Minute))
		}, time.Hour, want{}},
		{"drain given up", func(c *cluster) { drain(c, "worker-2"); degrade(c, "worker-2", "failed to drain node: PDB") }, 2 * time.Hour,
			want{cause: mco.NodeDegraded, block: "pool worker: node worker-2 is Degraded: failed to drain node: PDB"}},
		{"rebooting", func(c *cluster) { reboot(c, "worker-2", start) }, 45 * time.Minute, want{}},
		{"never came back", func(c *cluster) { reboot(c, "worker-2", start) }, 46 * time.Minute,
			want{cause: mco.Stalled, block: "with node worker-2", next: "oc describe node worker-2"}},
		{"Done but never Ready", func(c *cluster) { c.Update("worker", "worker-2"); c.SetReady("worker-2", false, start) }, 11 * time.Minute,
			want{cause: mco.NodeUnavailable, block: "worker-2"}},
		{"current config missing", func(c *cluster) { c.Annotate("worker-2", "rendered-lost", "rendered-lost", "Done") }, time.Hour,
			want{cause: mco.Stalled, block: "config is missing for node worker-2"}},
		{"image build failed", func(c *cluster) {
			setWorkerCondition(c, mcfgv1.MachineConfigPoolImageBuildDegraded, "no push secret", start)
		}, 0,
			want{cause: mco.PoolDegraded, block: "no push secret"}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			c := mcotest.New(3, 3)
			toTargets(c)
			c.Roll("master")
			c.Update("worker", "worker-0", "worker-1")
			tc.stage(c)
			tc.want.message = oneWorkerLeft
			tc.want.check(t, observe(t, c).Reached(migrate, after(tc.waited)))

			c.Roll()
			c.SetReady("worker-2", true, start)
			want{}.check(t, observe(t, c).Reached(migrate, after(tc.waited)))
		})
	}
}

func TestFaultsOutsideTheRollAreNamed(t *testing.T) {
	for _, tc := range []struct {
		name   string
		stage  func(c *cluster)
		waited time.Duration
		want   want
	}{
		{"no MCO", func(c *cluster) { *c = *mcotest.Empty() }, 0, want{message: "a machine config pool with machines", cause: mco.NoPools}},
		{"only empty pools", func(c *cluster) { toNodes(c); clear(c.Nodes) }, 0, want{message: "a machine config pool with machines", cause: mco.NoPools}},
		{"a degraded pool holds the MCO", func(c *cluster) { c.Publish(&numbers); degrade(c, "worker-0", "content mismatch") }, 0,
			want{message: notice, cause: mco.NodeDegraded, block: "content mismatch"}},
		{"the MCO is slow", func(c *cluster) { c.Publish(&numbers) }, 30 * time.Minute, want{message: notice}},
		{"the MCO is gone", func(c *cluster) { c.Publish(&numbers) }, time.Hour, want{message: notice, cause: mco.Stalled}},
		{"the MCO is rolling masters", func(c *cluster) { c.Publish(&numbers); c.SetReady("master-1", true, start.Add(50*time.Minute)) }, time.Hour, want{message: notice}},
		{"paused before rendering", func(c *cluster) { c.Publish(&numbers); c.Pools["worker"].Spec.Paused = true }, 0, want{message: notice, cause: mco.PoolPaused}},
		{"templates fail", func(c *cluster) {
			toTemplates(c, &numbers)
			c.Controller.Status.Conditions[0].Type, c.Controller.Status.Conditions[0].Message = mcfgv1.TemplateControllerFailing, "no pull secret"
		}, 0, want{message: "the MCO to update its templates", cause: mco.TemplateFailing, block: "no pull secret"}},
		{"merge fails", func(c *cluster) {
			toTemplates(c, &numbers)
			setWorkerCondition(c, mcfgv1.MachineConfigPoolRenderDegraded, "bad Ignition", start)
		}, 0, want{message: renderBoth, cause: mco.RenderDegraded, block: "pool worker cannot be rendered: bad Ignition"}},
		{"custom pool without the worker role", func(c *cluster) { toNodes(c); c.AddPool("infra", 1, "infra") }, 0,
			want{message: "the MCO to render the change for pool infra", cause: mco.ConfigNotSelected, block: "pool infra"}},
		{"node matches no pool", func(c *cluster) { toNodes(c); c.AddNode("stray") }, 0, want{message: "a pool to take node stray", cause: mco.NodeInNoPool}},
		{"an empty selector matches nothing", func(c *cluster) { toNodes(c); c.Pools["worker"].Spec.NodeSelector = &metav1.LabelSelector{} }, 0,
			want{message: "a pool to take nodes worker-0, worker-1, worker-2", cause: mco.NodeInNoPool}},
		{"master in two custom pools", func(c *cluster) {
			c.AddPool("a", 0, "worker")
			c.AddPool("b", 0, "worker")
			c.AddNode("both", "master", "a", "b")
			toNodes(c)
		}, 0, want{message: "a pool to take node both", cause: mco.NodeInNoPool}},
		{"the arbiter waits its turn", func(c *cluster) {
			c.AddPool("arbiter", 1, "arbiter")
			toTargets(c)
			c.Roll("master", "worker")
			c.SetReady("master-2", true, start.Add(59*time.Minute))
		}, time.Hour, want{message: "pool arbiter 0/1, pool master 3/3, pool worker 3/3"}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			c := mcotest.New(3, 3)
			tc.stage(c)
			tc.want.check(t, observe(t, c).Reached(migrate, after(tc.waited)))
		})
	}
}

func pausedByUs(c *mcotest.Cluster, pools ...string) {
	for _, name := range pools {
		if pool := c.Pools[name]; pool != nil {
			pool.Annotations = map[string]string{names.PausedByAnnotation: "1-a"}
		}
	}
}

func TestOurOwnPauseIsNeitherBlockNorStall(t *testing.T) {
	c := mcotest.New(3, 3)
	toTargets(c)
	c.Pools["master"].Spec.Paused, c.Pools["worker"].Spec.Paused = true, true
	w := after(3 * time.Hour)
	pausedByUs(c, "master", "worker")
	want{message: nobodyMoved}.check(t, observe(t, c).Reached(migrate, w))
}

func TestLongRollIsNeverBlockedAndStoredRarely(t *testing.T) {
	for workers, wantKeys := range map[int]int{5: 6, 32: 33, 120: 33} {
		c := mcotest.New(3, workers)
		toTargets(c)
		c.Roll("master")
		keys := map[string]bool{}
		for i := 0; i <= workers; i++ {
			elapsed := time.Duration(i) * 150 * time.Second
			if i > 0 {
				node := fmt.Sprint("worker-", i-1)
				c.Update("worker", node)
				c.SetReady(node, true, start.Add(elapsed))
			}
			v := observe(t, c).Reached(migrate, after(elapsed+2*time.Minute))
			if v.Block != nil || v.Done != (i == workers) || !strings.HasSuffix(v.Message, fmt.Sprintf(" %d/%d", i, workers)) {
				t.Fatalf("%d of %d workers: %+v", i, workers, v)
			}
			keys[v.Key] = true
		}
		if len(keys) != wantKeys {
			t.Errorf("%d workers gave %d keys, want %d", workers, len(keys), wantKeys)
		}
	}
}

func TestObstaclesAreStandingFaultsOnly(t *testing.T) {
	for _, tc := range []struct {
		name  string
		stage func(c *cluster)
		want  []string
	}{
		{"at rest", func(*cluster) {}, nil},
		{"updating", func(c *cluster) { c.Render(unrelated); drain(c, "worker-0"); reboot(c, "worker-1", start) }, nil},
		{"node joining", func(c *cluster) {
			c.AddNode("new", "worker").CreationTimestamp = metav1.NewTime(start)
			c.SetReady("new", false, start)
		}, nil},
		{"empty pool paused", func(c *cluster) { c.AddPool("spare", 0, "worker"); c.Pools["spare"].Spec.Paused = true }, nil},
		{"node just went NotReady", func(c *cluster) { c.SetReady("worker-0", false, start) }, []string{mco.NodeUnavailable}},
		{"no pools", func(c *cluster) { clear(c.Pools) }, []string{mco.NoPools}},
		{"several at once", func(c *cluster) {
			c.Pools["master"].Spec.Paused = true
			degrade(c, "worker-0", "")
			c.Nodes["worker-1"].Spec.Unschedulable = true
			c.AddNode("stray")
		}, []string{mco.PoolPaused, mco.NodeDegraded, mco.NodeUnavailable, mco.NodeInNoPool}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			c := mcotest.New(3, 3)
			tc.stage(c)
			var got []string
			for _, b := range observe(t, c).Obstacles(after(time.Minute)) {
				got = append(got, b.Cause)
			}
			if !slices.Equal(got, tc.want) {
				t.Errorf("obstacles = %v, want %v", got, tc.want)
			}
		})
	}
}

func TestBlocksStayShortAndPrintable(t *testing.T) {
	c := mcotest.New(3, 500)
	for name := range c.Nodes {
		c.Nodes[name].Spec.Unschedulable = true
	}
	degrade(c, "worker-7", "\x1b[2Jline\r\nline"+strings.Repeat("é", 5000))
	blocks := observe(t, c).Obstacles(after(0))
	if len(blocks) != 3 || !strings.HasSuffix(blocks[2].Message, "worker-10 (cordoned) and 496 more") {
		t.Fatalf("blocks = %+v", blocks)
	}
	if m := blocks[1].Message; len(m) > 700 || strings.ContainsAny(m, "\x1b\r\n\uFFFD") || !strings.Contains(m, "line line") {
		t.Errorf("message = %q", m)
	}
}
