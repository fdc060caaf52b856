package sandbox_test

import (
	"maps"
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	"github.com/cnoctl/cnoctl/internal/sandbox/mco"
	"github.com/cnoctl/cnoctl/internal/sandbox/sim"
)

const (
	updated  = mcfgv1.MachineConfigPoolUpdated
	updating = mcfgv1.MachineConfigPoolUpdating
	degraded = mcfgv1.MachineConfigPoolDegraded
)

func (w *world) controllerConfig() *mcfgv1.ControllerConfig {
	return get[mcfgv1.ControllerConfig](w, "", mco.ControllerConfigName)
}

func (w *world) target(pool string) string { return w.pool(pool).Spec.Configuration.Name }

func (w *world) workerTargetText() string {
	const pool = "worker"
	return string(get[mcfgv1.MachineConfig](w, "", w.target(pool)).Spec.Config.Raw)
}

func (w *world) expectCounts(want map[string]int) {
	w.t.Helper()
	w.expect(maps.Equal(w.Reboots(), want), "reboots %v, want %v", w.Reboots(), want)
}

func TestPoolsSayUpdatedUntilAChangeHasPassedEveryHop(t *testing.T) {
	w := inMemory(t, small())
	old := w.target("worker")
	w.expect(strings.Contains(w.workerTargetText(), "mtu-migration") && strings.Contains(w.workerTargetText(), "ipsec"), "the decoys are missing")
	hops := []sandbox.Hop{sandbox.HopOperator, sandbox.HopTemplate, sandbox.HopRender, sandbox.HopNodeController}
	for _, hop := range hops {
		w.Hold(hop)
	}
	w.begin(1354, 1500)
	for passed, hop := range hops {
		w.settle()
		config, pool := w.controllerConfig(), w.pool("worker")
		w.expect(mco.PoolIs(pool, updated) && pool.Status.Configuration.Name == old, "before %s the pool's status moved", hop)
		w.expect((config.Spec.Network != nil) == (passed >= 1), "before %s the ControllerConfig has %v", hop, config.Spec.Network)
		w.expect((config.Status.ObservedGeneration != config.Generation) == (passed == 1), "before %s: wrong observed ControllerConfig", hop)
		w.expect((pool.Status.ObservedGeneration != pool.Generation) == (passed == 3), "before %s: wrong observed pool", hop)
		w.Release(hop)
	}
	w.settle()
	w.expectReboots(1)
	w.expect(strings.Contains(w.workerTargetText(), `\nEnvironment=TARGET_MTU=1500\nEnvironment=CNI_TARGET_MTU=1354\n`), "unit: %s", w.workerTargetText())
	w.finish(1354)
	w.settle()
	w.expect(w.target("worker") == old, "equal content did not give the first name again")
}

func TestHopOneStallsWhileMastersRoll(t *testing.T) {
	w := inMemory(t, sandbox.Options{Masters: 3, Workers: 1})
	must(t, w.AddMachineConfig(w.ctx, "50-other", "master"))
	w.until("masters roll", func() bool { return w.poolIs("master", updating) })
	w.begin(1354, 1500)
	w.until("hop 1 runs", func() bool { return w.controllerConfig().Spec.Network != nil })
	w.expectCounts(map[string]int{"master-0": 1, "master-1": 1, "master-2": 1, "worker-0": 0})
}

func TestHopOneStallsOnADegradedPoolUntilItGivesUp(t *testing.T) {
	w := inMemory(t, small())
	w.DegradeNode("worker-1", "content mismatch")
	w.until("the pool degrades", func() bool { return w.poolIs("worker", degraded) })
	operatorDegraded := func() bool {
		conditions := get[configv1.ClusterOperator](w, "", "machine-config").Status.Conditions
		return conditions[len(conditions)-1].Status == configv1.ConditionTrue
	}
	w.expect(!operatorDegraded(), "the ClusterOperator degraded at once")
	w.begin(1354, 1500)
	w.until("hop 1 runs", func() bool { return w.controllerConfig().Spec.Network != nil })
	w.expect(operatorDegraded(), "hop 1 ran before its wait timed out")
	w.Heal("worker-1")
	w.settle()
	w.expectReboots(1)
	w.expect(!operatorDegraded(), "the ClusterOperator stayed degraded")
}

func TestOnePoolCanFinishBeforeAnotherRenders(t *testing.T) {
	w := inMemory(t, small())
	w.HoldRender("worker")
	w.begin(1354, 1500)
	w.settle()
	w.expect(w.poolIs("master", updated) && w.poolIs("worker", updated), "both pools should say Updated")
	w.expectCounts(map[string]int{"master-0": 1, "worker-0": 0, "worker-1": 0})
	w.ReleaseRender("worker")
	w.settle()
	w.expectReboots(1)
}

func TestANodeCanBeHeldAtEachStage(t *testing.T) {
	type look struct {
		state                     string
		cordoned, up, newBoot     bool
		currentIsOld, podsAreFine bool
	}
	w := inMemory(t, small())
	first := w.node("master-0")
	must(t, w.AddMachineConfig(w.ctx, "50-other", "master"))
	for _, step := range []struct {
		stage sandbox.Stage
		want  look
	}{
		{sandbox.StagePicked, look{state: "Done", up: true, currentIsOld: true, podsAreFine: true}},
		{sandbox.StageDrained, look{state: "Working", cordoned: true, up: true, currentIsOld: true, podsAreFine: true}},
		{sandbox.StageRebooting, look{state: "Working", cordoned: true, currentIsOld: true}},
		{sandbox.StageBack, look{state: "Working", cordoned: true, up: true, newBoot: true, currentIsOld: true, podsAreFine: true}},
		{sandbox.StageUncordoned, look{state: "Working", up: true, newBoot: true, currentIsOld: true, podsAreFine: true}},
		{"", look{state: "Done", up: true, newBoot: true, podsAreFine: true}},
	} {
		w.HoldNode("master-0", step.stage)
		w.settle()
		node := w.node("master-0")
		got := look{
			state: node.Annotations[mco.State], cordoned: node.Spec.Unschedulable, up: sim.IsUp(node),
			newBoot:      node.Status.NodeInfo.BootID != first.Status.NodeInfo.BootID,
			currentIsOld: node.Annotations[mco.CurrentConfig] != node.Annotations[mco.DesiredConfig],
			podsAreFine:  w.daemonSet().Status.NumberUnavailable == 0,
		}
		stage, err := w.StageOf(w.ctx, "master-0")
		must(t, err)
		w.expect(got == step.want && stage == step.stage, "at %q (%q): %+v, want %+v", step.stage, stage, got, step.want)
	}
	w.expect(w.node("master-0").Status.Conditions[0].LastTransitionTime.After(first.Status.Conditions[0].LastTransitionTime.Time), "Ready kept its time")
}

func TestANodeUnderWayRebootsAgainWhenTheTargetMoves(t *testing.T) {
	w := inMemory(t, small())
	w.HoldNode("worker-0", sandbox.StageDrained)
	w.begin(1354, 1500)
	w.settle()
	w.begin(1300, 1500)
	w.settle()
	w.ReleaseNode("worker-0")
	w.settle()
	w.expectCounts(map[string]int{"master-0": 2, "worker-0": 2, "worker-1": 1})
}

func TestAnAbortRebootsOnlyTheNodesThatStarted(t *testing.T) {
	w := inMemory(t, small())
	w.HoldNode("worker-0", sandbox.StageBack)
	w.begin(1354, 1500)
	w.settle()
	w.finish(1400)
	w.settle()
	w.ReleaseNode("worker-0")
	w.settle()
	w.expectCounts(map[string]int{"master-0": 2, "worker-0": 2, "worker-1": 0})
	w.expectNoViolation()
}

func TestTwoChangesRenderTwiceUnlessThePoolIsPaused(t *testing.T) {
	for paused, reboots := range map[bool]int{false: 2, true: 1} {
		w := inMemory(t, small())
		w.pause("worker", paused)
		w.begin(1354, 1500)
		must(t, w.AddMachineConfig(w.ctx, "50-other", "worker"))
		w.settle()
		w.expect(w.poolIs("worker", updated) != paused && !w.poolIs("worker", updating), "paused %v: %v", paused, w.pool("worker").Status)
		w.pause("worker", false)
		w.settle()
		w.expect(w.Reboots()["worker-0"] == reboots, "paused %v: reboots %v", paused, w.Reboots())
	}
}

func TestPoolsLeaveOutWindowsNodesAndNodesInTwoCustomPools(t *testing.T) {
	w := inMemory(t, sandbox.Options{Masters: 1, Workers: 1, Pools: map[string]int{"infra": 1, "spare": 0}})
	must(t, w.AddNode(w.ctx, "windows", sandbox.NodeOptions{Windows: true}))
	must(t, w.AddNode(w.ctx, "torn", sandbox.NodeOptions{Pools: []string{"infra", "gpu"}}))
	w.begin(1354, 1500)
	w.settle()
	w.expectCounts(map[string]int{"master-0": 1, "worker-0": 1, "infra-0": 1, "torn": 0})
	for pool, count := range map[string]int32{"worker": 1, "infra": 1, "spare": 0, "gpu": 0} {
		status := w.pool(pool).Status
		w.expect(status.MachineCount == count && w.poolIs(pool, updated) && status.Configuration.Name == w.target(pool), "%s: %v", pool, status)
	}
}

func TestNodesJoinAndLeaveMidRoll(t *testing.T) {
	w := inMemory(t, small())
	w.HoldNode("worker-1", sandbox.StageRebooting)
	w.HoldNode("old", sandbox.StageJoining)
	w.begin(1354, 1500)
	w.settle()
	must(t, w.AddNode(w.ctx, "old", sandbox.NodeOptions{OldConfig: true}))
	must(t, w.AddNode(w.ctx, "new", sandbox.NodeOptions{}))
	must(t, w.DeleteNode(w.ctx, "worker-1"))
	w.settle()
	status := w.pool("worker").Status
	w.expect(len(w.node("old").Annotations) == 0 && status.MachineCount == 3 && status.UnavailableMachineCount == 1, "pool: %v", status)
	w.ReleaseNode("old")
	w.settle()
	w.expectCounts(map[string]int{"master-0": 1, "worker-0": 1, "old": 1, "new": 0})
}

func TestAnUnavailableNodeSilentlyStopsItsPool(t *testing.T) {
	w := inMemory(t, small())
	must(t, w.Cordon(w.ctx, "worker-1"))
	must(t, w.SetNotReady(w.ctx, "master-0"))
	w.begin(1354, 1500)
	w.settle()
	w.expectReboots(0)
	w.expect(w.poolIs("worker", updating) && !w.poolIs("worker", degraded), "pool: %v", w.pool("worker").Status)
	pool := w.pool("worker")
	w.change(pool, func() { pool.Spec.MaxUnavailable = new(intstr.FromString("100%")) })
	w.settle()
	w.expectCounts(map[string]int{"master-0": 0, "worker-0": 1, "worker-1": 0})
	must(t, w.Uncordon(w.ctx, "worker-1"))
	must(t, w.SetReady(w.ctx, "master-0"))
	w.settle()
	w.expectReboots(1)
}

func TestABlockedDrainDegradesLaterAndRecovers(t *testing.T) {
	w := inMemory(t, small())
	w.BlockDrain("worker-0")
	w.begin(1354, 1500)
	w.awaitMaster()
	node := w.node("worker-0")
	w.expect(node.Spec.Unschedulable && node.Annotations[mco.State] == "Working", "early: %v", node.Annotations)
	w.settle()
	w.expect(w.poolIs("worker", degraded) && strings.HasPrefix(w.node("worker-0").Annotations[mco.Reason], "failed to drain node"), "late: %v", w.pool("worker").Status)
	w.UnblockDrain("worker-0")
	w.settle()
	w.expectReboots(1)
	w.expect(w.poolIs("worker", updated) && !w.poolIs("worker", degraded), "after: %v", w.pool("worker").Status)
}

func (w *world) awaitMaster() {
	w.t.Helper()
	w.until("the master has migrated", func() bool { return w.Machines()["master-0"].Migrating })
}

func TestFailuresToRenderLeaveThePoolUpdated(t *testing.T) {
	w := inMemory(t, small())
	w.FailTemplates("bad template")
	w.DegradeRender("worker", "bad merge")
	w.begin(1354, 1500)
	w.settle()
	w.expectReboots(0)
	w.HealTemplates()
	w.settle()
	w.expectCounts(map[string]int{"master-0": 1, "worker-0": 0, "worker-1": 0})
	w.expect(w.poolIs("worker", updated) && w.poolIs("worker", mcfgv1.MachineConfigPoolRenderDegraded), "pool: %v", w.pool("worker").Status)
	w.HealRender("worker")
	w.settle()
	w.expectReboots(1)
}

func TestSomeFilesNeedNoReboot(t *testing.T) {
	w := inMemory(t, small())
	old := w.target("worker")
	must(t, w.AddHostFile(w.ctx, "50-nmstate", "worker", "/etc/nmstate/openshift/cluster.yml", "interfaces: []\n"))
	w.settle()
	w.expect(w.poolIs("worker", updated) && w.pool("worker").Status.Configuration.Name != old, "pool: %v", w.pool("worker").Status)
	w.expectReboots(0)
}
