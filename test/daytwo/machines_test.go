package daytwo_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
)

func TestTheHostsMTUChangesForGood(t *testing.T) {
	inBothModes(t, h.Options{},
		scenario{"up by confirmation", func(w world) { byConfirmation(w, 9000, 9100) }},
		scenario{"down by confirmation", func(w world) { byConfirmation(w, 1400, 1500) }},
		scenario{"up by interface", upByInterface},
		scenario{"down in the fewest reboots", downInFewestReboots})
}

func byConfirmation(w world, pod, host int) {
	expectReboots := w.countReboots()
	line := fmt.Sprintf("migrate mtu --to %d --machine-mtu %d", pod, host)
	h.Equal(w.t, "reboots promised", w.run(exitUnderWay, line).RebootsPerNode, 2)
	// Neither the same command nor a resume that cannot ask is a confirmation.
	w.Cnoctl(strings.Fields(line+" --yes")...).Expect(exitUnderWay, "DHCP", "cnoctl resume")
	w.Cnoctl("resume").Expect(exitRefused, "permanent")
	// Nor does a confirmation prove anything.
	untrue := w.StartCnoctl("resume", "--yes")
	w.Eventually("the proof fails", func() bool { return strings.Contains(untrue.Stderr.String(), "proof lasting-mtu failed") })
	untrue.Interrupt()
	untrue.Wait().Expect(exitUnderWay, "proof lasting-mtu failed", "cnoctl abort")
	expectReboots(1)

	w.SetDHCPMTU(host)
	w.Cnoctl("resume", "--yes").Expect(exitDone, "Succeeded")

	expectReboots(2)
	w.expectMTUs(pod, host)
}

func upByInterface(w world) {
	const line = "migrate mtu --to 8900 --machine-mtu 9000 --interface eth0"
	w.change(line, "MTUMigration", 3)
	w.expectMTUs(8900, 9000)
	w.Cnoctl(strings.Fields(line+" --yes")...).Expect(exitDone, "Nothing to do")
	// Our own file would outrank whatever DHCP says.
	w.CnoctlReadOnly("migrate", "mtu", "--to", "1400", "--machine-mtu", "1500", "--yes").Expect(exitRefused, "--interface eth0")
}

func downInFewestReboots(w world) {
	const line = "migrate mtu --to 1400 --machine-mtu 1500 --interface eth0 --fewest-reboots --pause-after-step"
	expectReboots := w.countReboots()
	h.Equal(w.t, "reboots promised", w.run(exitUnderWay, line).RebootsPerNode, 2)
	if !w.native {
		w.resumeWhileStockIsSlow()
	}
	w.Cnoctl("resume").Expect(exitDone, "Succeeded")
	expectReboots(2)
	w.expectMTUs(1400, 1500)
}

// resumeWhileStockIsSlow has the MCO render one half of a merged round before stock accepts the other, as on a real cluster.
func (w world) resumeWhileStockIsSlow() {
	w.HoldStock(sandbox.StockBeforeApplied)
	defer w.ReleaseStock()
	cmd := w.StartCnoctl("resume")
	w.Eventually("the pools target the hosts' new file", func() bool { return !w.PoolUpdated("master") && !w.PoolUpdated("worker") })
	cmd.Interrupt()
	cmd.Wait().Expect(exitUnderWay)
	w.Cnoctl("resume", "--timeout", "1s").Expect(exitUnderWay)
	h.Equal(w.t, "paused pools", w.pausedPools(), []string{"master", "worker"})
}

func TestIPsecChangesRebootAsPromised(t *testing.T) {
	inBothModes(t, h.Options{},
		scenario{"fewest-reboots", encryptInFewestReboots}, scenario{"restore-mtu", restoreMTU}, scenario{"external", external})
}

func encryptInFewestReboots(w world) {
	w.change("ipsec enable --fewest-reboots", "IPsecEnable", 2)
	w.expectEncryption(1354)
}

func (w world) expectEncryption(mtu int) {
	w.t.Helper()
	w.ExpectPodMTU(mtu)
	h.Equal(w.t, "encrypting", w.Encrypting(), true)
	w.expectMachines("have IPsec", func(m sandbox.Machine) bool { return m.IPsec })
}

func restoreMTU(w world) {
	w.change("ipsec disable --restore-mtu", "IPsecDisable", 3)
	w.ExpectPodMTU(1400)
	h.Equal(w.t, "encrypting", w.Encrypting(), false)
	w.expectMachines("have no IPsec", func(m sandbox.Machine) bool { return !m.IPsec })
	w.Cnoctl("ipsec", "disable", "--restore-mtu", "--yes").Expect(exitDone, "Nothing to do")
}

func external(w world) {
	w.change("ipsec enable --mode external", "IPsecEnable", 1)
	w.ExpectPodMTU(1400)
	h.Equal(w.t, "encrypting", w.Encrypting(), false)
	w.expectMachines("have IPsec", func(m sandbox.Machine) bool { return m.IPsec })
}
