package storetest

import (
	"testing"

	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

// The steps of the workflow that LiveAt returns.
const (
	Capping = iota + 1
	Migrating
	Switching
	Lowering
	Lifting
	Releasing
)

// LiveAt returns an approved live change from MTU 1400 to 1300, advanced to a step and phase.
func LiveAt(t testing.TB, step int, phase machine.Phase) *machine.Record[migrations.Plan] {
	t.Helper()
	return advanced(t, Plan(t, migrations.Request{Applied: Spec(1400), Desired: Spec(1300), Live: true}), step, phase)
}
