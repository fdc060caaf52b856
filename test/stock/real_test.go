//go:build realstock

package stock_test

import (
	"testing"
	"time"

	operv1 "github.com/openshift/api/operator/v1"

	h "github.com/cnoctl/cnoctl/test/harness"
)

// onRealStock returns a cluster that the build in STOCK_DIR has installed.
func onRealStock(t testing.TB) world {
	t.Helper()
	return onRealStockWith(t, h.Options{})
}

func onRealStockWith(t testing.TB, opts h.Options) world {
	t.Helper()
	cluster, stock := suite.NewOnRealStock(t, opts)
	w := world{World: cluster, t: t, idle: stock.Idle}
	t.Cleanup(w.expectGoodManners)
	return w
}

func TestRealStock(t *testing.T) { runScenarios(t, onRealStock(t)) }

func TestRealStockOnASchedule(t *testing.T) {
	chain(t, onRealStockWith(t, h.Options{Cluster: withCanary()}), scheduledScenarios())
}

// BenchmarkIPsecBesideTheBarePatch times both ways to switch IPsec, on one cluster whose pools take no time to speak of.
func BenchmarkIPsecBesideTheBarePatch(b *testing.B) {
	w := onRealStock(b)
	makeRoomForIPsec(w)
	for b.Loop() {
		w.timeCnoctl(b, "cnoctl-on-s", enableIPsec)
		w.timeBarePatch(b, "bare-off-s", operv1.IPsecModeDisabled, ipsec{})
		w.timeBarePatch(b, "bare-on-s", operv1.IPsecModeFull, w.ipsecOn())
		w.timeCnoctl(b, "cnoctl-off-s", disableIPsec)
	}
}

// timeCnoctl times a whole command, from an idle stock.
func (w world) timeCnoctl(b *testing.B, unit string, command func(world)) {
	w.Eventually("stock is idle", w.idle)
	start := time.Now()
	command(w)
	report(b, unit, start)
}

// timeBarePatch starts the clock only once stock has accepted the patch, so that an earlier pass does not count against it.
func (w world) timeBarePatch(b *testing.B, unit string, mode operv1.IPsecMode, want ipsec) {
	w.PatchOperatorConfig(ipsecPatch(string(mode)))
	w.Eventually("stock accepts", func() bool { return w.Applied().DefaultNetwork.OVNKubernetesConfig.IPsecConfig.Mode == mode })
	start := time.Now()
	w.Eventually("IPsec is "+string(mode), func() bool {
		time.Sleep(200 * time.Millisecond)
		return w.ipsec() == want && w.PoolUpdated("master") && w.PoolUpdated("worker")
	})
	report(b, unit, start)
}

func report(b *testing.B, unit string, start time.Time) {
	seconds := time.Since(start).Seconds()
	b.Logf("%s: %.0f", unit, seconds)
	b.ReportMetric(seconds, unit)
}
