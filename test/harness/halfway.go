package harness

import "github.com/cnoctl/cnoctl/internal/sandbox"

// Halfway has start begin an MTU migration of one master and two workers. It returns in the first round,
// with the master done, one worker rebooting until it is released, and the other untouched.
func (w *World) Halfway(start func()) (rebooting, untouched string) {
	w.t.Helper()
	rebooting, untouched = "worker-0", "worker-1"
	w.HoldNode(rebooting, sandbox.StageRebooting)
	w.HoldNode(untouched, sandbox.StageRebooting)
	start()
	w.Eventually("the round is half done", func() bool {
		if w.Stage(untouched) == sandbox.StageRebooting {
			rebooting, untouched = untouched, rebooting
		}
		masterDone := w.Machines()["master-0"].Migrating && w.PoolUpdated("master")
		return masterDone && w.Stage(rebooting) == sandbox.StageRebooting
	})
	w.ReleaseNode(untouched)
	return rebooting, untouched
}
