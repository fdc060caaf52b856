// Package bench_test measures the end-to-end targets. Run it with make bench.
package bench_test

import (
	"testing"
	"time"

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
