package bench_test

import (
	"path/filepath"
	"strings"
	"time"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
)

// migrate lowers the MTU with a tenth of the workers away at a time. One master is held
// at its last stage, so that the bench knows the instant at which the first round ends.
func (t *trial) migrate() {
	const last = "master-0"
	t.Patch(t.Pool("worker"), `{"spec":{"maxUnavailable":"10%"}}`)
	t.Patch(t.Pool("master"), `{"spec":{"maxUnavailable":2}}`)
	t.HoldNode(last, sandbox.StageUncordoned)
	began, cpu := time.Now(), t.cpuSeconds()
	t.cnoctl("migrate mtu --to 1354 --yes --wait=false")
	t.await("every other node has finished", func() bool {
		master := t.Pool("master").Status
		return t.Stage(last) == sandbox.StageUncordoned && master.UpdatedMachineCount == master.MachineCount-1 &&
			t.Reboots()["worker-0"] == 1 && t.PoolUpdated("worker")
	})
	t.record("cnoctl status", "s", median(func(int) time.Duration { return t.cnoctl("status") }))
	t.ReleaseNode(last)
	t.record("Last node finished to next step begun", "s", t.await("step 2 begins", func() bool { return t.Checkpoint().Step == 2 }).Seconds())
	running := t.AppliedConfigMap().Data["workflow"] // an ended checkpoint is a stub
	t.await("the migration ends", func() bool { return t.Checkpoint().Phase == "Succeeded" })
	t.record("CPU time of a migration", "s", t.cpuSeconds()-cpu)
	t.record("Length of a migration", "s", time.Since(began).Seconds())
	t.settle()
	t.ExpectReboots(2)
	t.record("Writes of a migration", "", float64(len(t.audit.since(t.b, began))))
	t.record("Size of its record", "bytes", float64(len(running)))
	t.recordMemory("Resident memory afterwards")
}

func (t *trial) cnoctl(line string) time.Duration {
	began := time.Now()
	env := []string{"KUBECONFIG=" + suite.Server(t.b).Kubeconfig, "GOGC="}
	h.Launch(t.b, env, filepath.Join(t.programs, "cnoctl"), strings.Fields(line)...).WaitUpTo(patience).Expect(0)
	return time.Since(began)
}
