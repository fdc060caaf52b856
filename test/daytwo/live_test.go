package daytwo_test

import (
	"path/filepath"
	"testing"

	h "github.com/cnoctl/cnoctl/test/harness"
)

func TestLiveChanges(t *testing.T) {
	inBothModes(t, h.Options{},
		scenario{"IPsec makes its room live", func(w world) {
			w.change("ipsec enable --live", "IPsecEnable", 1)
			w.expectMTUs(1354, 1500)
		}},
		scenario{"and gives it back live", func(w world) {
			w.change("ipsec disable --restore-mtu --live --host-mtu 1500", "IPsecDisable", 1)
			w.expectMTUs(1400, 1500)
		}},
		scenario{"a saved change", func(w world) {
			file := filepath.Join(w.t.TempDir(), "change.yaml")
			w.CnoctlReadOnly("migrate", "mtu", "--to", "1300", "--live", "--out", file).Expect(exitDone)
			w.change("apply -f "+file, "MTUMigration", 0)
			w.expectMTUs(1300, 1500)
		}},
		scenario{"an abort", func(w world) {
			expectReboots := w.countReboots()
			w.run(exitUnderWay, "migrate mtu --to 1280 --live --pause-after-step")
			w.run(exitUnderWay, "resume")
			h.Equal(w.t, "the abort", w.run(exitDone, "abort").Workflow.Phase, "Aborted")
			expectReboots(0)
			w.expectMTUs(1300, 1500)
		}},
		scenario{"a MachineConfig that arrives at the last hold", func(w world) {
			reboots, before := w.rebootsFromNow(), w.Pool("worker").Spec.Configuration.Name
			// Natively the bare edit waits for approval of its reboots, and the command takes its place.
			if w.native {
				w.PatchOVN(`{"mtu":1280}`)
				w.AwaitWorkflow("MTUMigration", "Pending")
			}
			w.run(exitUnderWay, "migrate mtu --to 1280 --live --pause-after-step")
			for range 4 {
				w.run(exitUnderWay, "resume")
			}
			w.Cnoctl("status").Expect(exitDone, "6 of 6", "worker, 2 nodes, paused")
			h.Must(w.t, w.AddMachineConfig(w.t.Context(), "50-other", "worker"))
			w.Eventually("the workers target it", func() bool { return w.Pool("worker").Spec.Configuration.Name != before })
			w.Cnoctl("resume").Expect(exitRefused, "no part of this change is waiting for pool worker", "pass --yes")
			h.Equal(w.t, "paused pools", w.pausedPools(), []string{"master", "worker"})
			h.Equal(w.t, "reboots", reboots(), map[string]int{"master-0": 0, "worker-0": 0, "worker-1": 0})
			w.run(exitDone, "resume")
		}},
	)
}
