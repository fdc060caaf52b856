//go:build realstock

package stock_test

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/sandbox/realstock"
	h "github.com/cnoctl/cnoctl/test/harness"
)

// What stock logs around each pass.
const (
	passBegins = "Reconciling Network.operator.openshift.io"
	passEnds   = "Operconfig Controller complete"
)

// onRealStock returns a cluster that the build in STOCK_DIR has installed.
func onRealStock(t testing.TB) world {
	t.Helper()
	w := world{World: suite.New(t, h.Options{Uninstalled: true}), t: t}
	var log h.Buffer
	stock, err := realstock.Start(t.Context(), suite.Server(t), realstock.Options{Dir: os.Getenv("STOCK_DIR"), Log: &log})
	h.Must(t, err)
	t.Cleanup(func() {
		h.Must(t, stock.Kill())
		w.expectGoodManners()
		for line := range strings.Lines(log.String()) {
			if strings.Contains(line, passBegins) || strings.Contains(line, passEnds) {
				t.Log(strings.TrimSpace(line))
			}
		}
	})
	// A pass that is due begins at once, so a second of rest shows that none is.
	var busyAt time.Time
	w.idle = func() bool {
		if text := log.String(); strings.LastIndex(text, passEnds) <= strings.LastIndex(text, passBegins) {
			busyAt = time.Now()
		}
		return time.Since(busyAt) > time.Second
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	h.Must(t, stock.WaitInstalled(ctx, w.Client))
	// A second pass follows the install, and still changes workloads.
	w.Eventually("stock is idle", w.idle)
	return w
}

func TestRealStock(t *testing.T) { runScenarios(t, onRealStock(t)) }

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
