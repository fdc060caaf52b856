package store

import (
	"testing"

	rt "github.com/cnoctl/cnoctl/internal/workflow/store/storetest"
	"github.com/cnoctl/cnoctl/machine"
)

// A runner that reads only format 1 would publish the migration with no pause and no caps.
func TestALiveChangeNeedsTheSecondFormatEvenWithoutProofs(t *testing.T) {
	w := rt.LiveAt(t, rt.Capping, machine.Pending)
	w.Plan = WithoutProofs(w.Plan)
	if got := FormatOf(w); got != 2 {
		t.Errorf("format %d, want 2", got)
	}
}
