package e2e_test

import (
	"testing"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
)

func TestAnOperatorThatStopsClosesTheWindows(t *testing.T) {
	w := suite.New(t, h.Options{Cluster: sandbox.Options{Masters: 1, Workers: 1}})
	w.HoldNode("worker-0", sandbox.StageRebooting)
	w.Cnoctl(migrate(1300, "--yes", "--wait=false", "--pool-order", "master", "--window", "worker=Mon-Sun 00:00-24:00")...).Expect(0)
	w.Eventually("it is the workers' turn", func() bool { return w.Machines()["master-0"].Migrating && !w.Pool("worker").Spec.Paused })

	w.StopOperator()
	h.Equal(t, "master and worker are paused", []bool{w.Pool("master").Spec.Paused, w.Pool("worker").Spec.Paused}, []bool{false, true})

	w.ReleaseNode("worker-0")
	w.StartOperator()
	w.Eventually("the migration has succeeded", func() bool { return w.Checkpoint().Phase == "Succeeded" })
	w.Eventually("no pool is paused", func() bool { return !w.Pool("master").Spec.Paused && !w.Pool("worker").Spec.Paused })
	w.ExpectPodMTU(1300)
}
