// Package bench_test measures the end-to-end targets. Run it with make bench.
package bench_test

import (
	"testing"
	"time"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
)

var suite h.Suite

func TestMain(m *testing.M) { suite.Main(m) }

func BenchmarkSandboxReady(b *testing.B) {
	cnoctl := suite.Program(b, "cnoctl")
	for b.Loop() {
		running := h.Launch(b, nil, cnoctl, "sandbox", "--dir", b.TempDir())
		running.AwaitLine("ready")
		b.StopTimer()
		running.Interrupt()
		running.Wait().Expect(0)
		b.StartTimer()
	}
	reportSeconds(b)
}

func BenchmarkDemo(b *testing.B) {
	cnoctl := suite.Program(b, "cnoctl")
	for b.Loop() {
		h.Launch(b, nil, cnoctl, "demo").WaitUpTo(10 * time.Minute).Expect(0)
	}
	reportSeconds(b)
}

func reportSeconds(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(b.Elapsed().Seconds()/float64(b.N), "s/op")
}

// The operator's timer is minutes long and only starts a pass, so passes are started from outside.
func BenchmarkIdleOperatorWrites(b *testing.B) {
	b.Cleanup(func() { h.Must(b, suite.StopServer()) })
	w := suite.New(b, h.Options{Full: true, Cluster: sandbox.Options{Masters: 3, Workers: 3}})
	w.Cnoctl("ipsec", "enable", "--yes").Expect(0)
	w.AwaitPass()
	idle := func() {
		for range 15 {
			time.Sleep(time.Second)
			w.Wake()
		}
	}
	// Lets the ClusterOperator's write, which ends that pass, land.
	time.Sleep(time.Second)
	writes := w.RecordWrites()
	for b.Loop() {
		idle()
		w.StopOperator()
		w.StartOperator()
		idle()
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(writes()))/float64(b.N), "writes/op")
	for _, write := range writes() {
		b.Log(write)
	}
	// A count of zero means nothing unless the operator was alive.
	w.AwaitPass()
}
