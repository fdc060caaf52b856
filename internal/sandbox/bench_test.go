package sandbox_test

import (
	"fmt"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/cnoctl/cnoctl/internal/sandbox"
)

// BenchmarkRound times one round of reboots with a tenth of the workers away at a time.
func BenchmarkRound(b *testing.B) {
	for _, nodes := range []int{6, 200} {
		b.Run(fmt.Sprint(nodes), func(b *testing.B) {
			began := time.Now()
			w := onServer(b, sandbox.Options{Masters: 3, Workers: nodes - 3})
			seeding := time.Since(began)
			pool := w.install().pool("worker")
			w.change(pool, func() { pool.Spec.MaxUnavailable = new(intstr.FromString("10%")) })
			for round := 1; b.Loop(); round++ {
				w.begin(1400-round, 1500)
				w.awaitRound(round)
			}
			w.expectNoViolation()
			b.ReportMetric(seeding.Seconds(), "seed-s")
		})
	}
}
