package e2e_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
)

func TestPoolsThatSayUpdatedProveNothingUntilTheyCarryTheChange(t *testing.T) {
	w := suite.New(t, h.Options{})
	w.Hold(sandbox.HopOperator)
	w.HoldRender("worker")
	cmd := w.StartCnoctl(migrate(1354, "--yes")...)

	w.AwaitHeld(1, "the MCO to notice")
	h.Equal(t, "the pools say Updated", w.PoolUpdated("master") && w.PoolUpdated("worker"), true)
	w.ExpectReboots(0)

	w.Release(sandbox.HopOperator)
	w.Eventually("master finishes alone", func() bool { return w.Machines()["master-0"].Migrating && w.PoolUpdated("master") })
	w.AwaitHeld(1, "render", "pool worker")
	h.Equal(t, "worker says Updated", w.PoolUpdated("worker"), true)

	// The way out of a migration has the same gap.
	w.Hold(sandbox.HopOperator)
	w.ReleaseRender("worker")
	w.AwaitHeld(2, "the MCO to notice")
	w.ExpectReboots(1)

	w.Release(sandbox.HopOperator)
	cmd.Wait().Expect(exitDone)
	w.ExpectReboots(2)
	w.ExpectPodMTU(1354)
}

func TestRoundsThatPassWhileTheOperatorIsDownStillCount(t *testing.T) {
	w := suite.New(t, h.Options{})
	w.Hold(sandbox.HopOperator)
	cmd := w.StartCnoctl(migrate(1354, "--yes")...)
	for round := 1; round <= 2; round++ {
		w.AwaitHeld(round)
		w.StopOperator()
		w.Release(sandbox.HopOperator)
		w.AwaitRound(round)
		w.Hold(sandbox.HopOperator)
		w.StartOperator()
	}
	cmd.Wait().Expect(exitDone)
	w.ExpectReboots(2)
	w.ExpectPodMTU(1354)
}

func TestALargePoolIsCountedAndItsDeadlineRunsFromTheLastProgress(t *testing.T) {
	w := suite.New(t, h.Options{Cluster: sandbox.Options{Masters: 1, Workers: 24}})
	var held []string
	for i := range 24 {
		held = append(held, fmt.Sprintf("worker-%d", i))
		w.HoldNode(held[i], sandbox.StagePicked)
	}
	awaitPick := func() (i int) {
		w.Eventually("a worker is picked", func() bool {
			i = slices.IndexFunc(held, func(node string) bool { return w.Stage(node) == sandbox.StagePicked })
			return i >= 0
		})
		return i
	}
	updateOne := func() {
		i := awaitPick()
		w.ReleaseNode(held[i])
		held = slices.Delete(held, i, i+1)
	}
	w.Cnoctl(migrate(1354, "--yes", "--wait=false")...).Expect(exitDone)
	for range 3 {
		updateOne()
	}
	w.AwaitHeld(1, "pool master 1/1", "pool worker 3/24")
	w.Cnoctl("status").Expect(exitDone, "3/24")

	awaitPick()
	w.StopOperator()
	backdate(t, w, 5*time.Hour)
	w.StartOperator()
	h.Equal(t, "the block after five idle hours", w.AwaitCondition("WorkflowBlocked", "True").Reason, "Stalled")

	updateOne()
	w.AwaitHeld(1, "pool worker 4/24")
	w.Consistently("a five-hour wait that has just moved is healthy", func() bool {
		return w.Checkpoint().Blocked.Cause == "" && w.Condition("Degraded").Status == "False"
	})
}

// backdate makes the running wait, and all progress so far, look this old.
func backdate(t *testing.T, w *h.World, age time.Duration) {
	then := metav1.NewTime(time.Now().Add(-age))
	editRecord(t, w, "workflow", func(checkpoint map[string]any) {
		checkpoint["createdAt"], checkpoint["phaseSince"], checkpoint["progressedAt"] = then, then, then
	})
	w.Hold(sandbox.HopNodeController)
	defer w.Release(sandbox.HopNodeController)
	pool := w.Pool("worker")
	for i := range pool.Status.Conditions {
		pool.Status.Conditions[i].LastTransitionTime = then
	}
	h.Must(t, w.Client.Status().Update(t.Context(), pool))
	for name := range w.Reboots() {
		node := h.Get[corev1.Node](w, "", name)
		for i := range node.Status.Conditions {
			node.Status.Conditions[i].LastTransitionTime = then
		}
		h.Must(t, w.Client.Status().Update(t.Context(), node))
	}
}

func TestACustomPoolIsAwaitedAndAnEmptyOneIsNot(t *testing.T) {
	w := suite.New(t, h.Options{Cluster: sandbox.Options{Masters: 1, Workers: 1, Pools: map[string]int{"infra": 2, "spare": 0}}})
	w.HoldRender("spare")
	w.HoldNode("infra-1", sandbox.StagePicked)
	cmd := w.StartCnoctl(migrate(1354, "--yes")...)

	w.AwaitHeld(1, "pool master 1/1", "pool worker 1/1", "pool infra 1/2")

	w.ReleaseNode("infra-1")
	cmd.Wait().Expect(exitDone)
	w.ExpectReboots(2)
	expectSeparateRounds(t, w.Boots(), 4)
	w.ExpectPodMTU(1354)
}

func TestAPausedPoolRefusesOrBlocksAndIsNeverUnpaused(t *testing.T) {
	w := suite.New(t, h.Options{})
	w.PausePool("worker", true)
	w.CnoctlReadOnly(migrate(1354, "--yes")...).Expect(exitRefused, "pool worker is paused")
	w.PausePool("worker", false)

	w.Hold(sandbox.HopOperator)
	cmd := w.StartCnoctl(migrate(1354, "--yes")...)
	w.AwaitHeld(1)
	w.PausePool("worker", true)
	w.Release(sandbox.HopOperator)

	w.AwaitHeld(1, "pool master 1/1", "pool worker is paused")
	h.Equal(t, "the block", w.Condition("WorkflowBlocked").Reason, "PoolPaused")
	h.Equal(t, "the pool is paused", w.Pool("worker").Spec.Paused, true)
	h.Equal(t, "reboots", w.Reboots(), map[string]int{"master-0": 1, "worker-0": 0, "worker-1": 0})

	w.PausePool("worker", false)
	cmd.Wait().Expect(exitDone)
	w.ExpectReboots(2)
	h.Equal(t, "blocked at the end", w.Condition("WorkflowBlocked").Status, "False")
}

func TestNodeFaultsAreQuotedAndClearUnaided(t *testing.T) {
	w := suite.New(t, h.Options{})
	w.BlockDrain("worker-0")
	w.HoldNode("worker-1", sandbox.StagePicked)
	cmd := w.StartCnoctl(migrate(1354, "--yes")...)

	w.AwaitHeld(1, "pool worker", "node worker-0", "failed to drain node")
	w.Cnoctl("status").Expect(exitDone, "pool worker", "node worker-0", "failed to drain node")
	h.Equal(t, "Degraded", w.Condition("Degraded").Status, "True")

	w.UnblockDrain("worker-0")
	w.AwaitStage("worker-1", sandbox.StagePicked)
	const missing = `machineconfig "rendered-worker-0123" not found`
	w.DegradeNode("worker-1", missing)
	w.ReleaseNode("worker-1")
	w.AwaitHeld(1, "pool worker", "node worker-1", missing)
	h.Equal(t, "the migration is published", w.ClusterConfig().Status.Migration != nil, true)

	w.Heal("worker-1")
	cmd.Wait().Expect(exitDone)
	w.ExpectReboots(2)
	h.Equal(t, "Degraded at the end", w.Condition("Degraded").Status, "False")
}

func TestAnUnrelatedMachineConfigNeitherStallsNorReopensAWorkflow(t *testing.T) {
	w := suite.New(t, h.Options{})
	w.HoldNode("worker-1", sandbox.StagePicked)
	cmd := w.StartCnoctl(migrate(1354, "--yes")...)
	w.AwaitHeld(1, "pool worker 1/2")
	target := w.Pool("worker").Spec.Configuration.Name
	h.Must(t, w.AddMachineConfig(t.Context(), "99-during", "worker"))
	w.Eventually("the pool has a new target", func() bool { return w.Pool("worker").Spec.Configuration.Name != target })
	w.ReleaseNode("worker-1")
	cmd.Wait().Expect(exitDone)
	w.ExpectPodMTU(1354)

	ended := w.Checkpoint()
	w.HoldNode("worker-0", sandbox.StageRebooting)
	h.Must(t, w.AddMachineConfig(t.Context(), "99-after", "worker"))
	w.AwaitStage("worker-0", sandbox.StageRebooting)
	w.Consistently("the workflow stays finished", func() bool {
		checkpoint := w.Checkpoint()
		return checkpoint.ID == ended.ID && checkpoint.Phase == "Succeeded" && w.Condition("WorkflowComplete").Status == "True"
	})
}

func TestWithNoMachineConfigOperatorOnlyChangesWithoutRebootsGoAhead(t *testing.T) {
	w := suite.New(t, h.Options{Cluster: sandbox.Options{Masters: 1, Workers: 2, Hosted: true}})
	w.CnoctlReadOnly(migrate(1354, "--yes")...).Expect(exitRefused, "Machine Config Operator")

	before := w.PodTemplates()["ovnkube-node"]
	w.PatchOVN(`{"policyAuditConfig":{"rateLimit":33}}`)
	w.AwaitWorkflow("Update", "Succeeded")
	h.Equal(t, "the node pods changed", w.PodTemplates()["ovnkube-node"] != before, true)
	w.ExpectReboots(0)
}
