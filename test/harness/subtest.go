package harness

import "testing"

// ReportTo has the world's checks fail a subtest, until that ends.
func (w *World) ReportTo(t testing.TB) {
	outer := w.t
	w.t = t
	t.Cleanup(func() { w.t = outer })
}
