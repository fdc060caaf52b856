package sandbox_test

import (
	"testing"
	"time"

	clocktesting "k8s.io/utils/clock/testing"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	"github.com/cnoctl/cnoctl/internal/sandbox/memory"
)

// inMemory returns an installed cluster in memory, on a fake clock.
func inMemory(t *testing.T, opts sandbox.Options) *world {
	t.Helper()
	scheme, err := sandbox.NewScheme()
	must(t, err)
	clock := clocktesting.NewFakePassiveClock(time.Unix(1e9, 0))
	store := memory.New(scheme, clock)
	cluster, err := sandbox.NewCluster(t.Context(), store.Client(), clock, opts)
	must(t, err)
	w := &world{Cluster: cluster, t: t, ctx: t.Context(), tick: func() bool {
		before := store.Revision()
		next, err := cluster.Step(t.Context())
		must(t, err)
		if store.Revision() == before && !next.IsZero() {
			clock.SetTime(next)
		}
		return store.Revision() != before || !next.IsZero()
	}}
	return w.install()
}

// settle runs a cluster in memory until nothing more will happen.
func (w *world) settle() {
	w.t.Helper()
	for ticks := 0; w.tick(); ticks++ {
		w.expect(ticks < 5000, "the cluster never comes to rest")
	}
}
