package workflow

import (
	"encoding/json"
	"errors"
	"testing"

	operv1 "github.com/openshift/api/operator/v1"
	"pgregory.net/rapid"

	"github.com/cnoctl/cnoctl/internal/config/configtest"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	rt "github.com/cnoctl/cnoctl/internal/workflow/store/storetest"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

// If either failed, the operator would replace its own workflow on every pass.
func TestAStoredPlanKeepsItsDigestAndIsNotOvertakenByItsOwnSpec(t *testing.T) {
	configtest.Check(t, func(r *rapid.T) {
		desired := configtest.Spec().Draw(r, "desired")
		applied := rapid.SampledFrom([]*operv1.NetworkSpec{nil, rt.Spec(1400), rt.Spec(1354, rt.Encrypted)}).Draw(r, "applied")
		plan, err := migrations.For(migrations.Request{
			Applied: applied, Desired: desired, Force: applied != nil, Facts: migrations.Facts{HostMTU: migrations.HostMTU{Value: 1500}},
		})
		text, encodeErr := json.Marshal(machine.New("1", "", plan, rt.Now()))
		stored, decodeErr := machine.Decode[migrations.Plan](text)
		if err := errors.Join(err, encodeErr, decodeErr); err != nil {
			r.Fatal(err)
		}
		before, err1 := store.Digest(plan)
		after, err2 := store.Digest(stored.Plan)
		overtaken, err3 := Overtaken(stored, desired)
		if err := errors.Join(err1, err2, err3); err != nil || before != after || overtaken {
			r.Fatalf("digest %s became %s, overtaken %v, error %v", before, after, overtaken, err)
		}
	})
}

func TestOnlyAnotherGoalOvertakes(t *testing.T) {
	for _, c := range []struct {
		phase     machine.Phase
		mtu       uint32
		overtaken bool
	}{{machine.Validating, 1400, false}, {machine.RollingOut, 1354, false}, {machine.RollingOut, 1400, true}} {
		got, err := Overtaken(rt.At(t, rt.Spec(1400, rt.Encrypted), 1, c.phase), rt.Spec(c.mtu, rt.Encrypted))
		if err != nil || got != c.overtaken {
			t.Errorf("%+v: got %v, %v", c, got, err)
		}
	}
}

func TestAnApprovedRebootIsNeverReplaced(t *testing.T) {
	migration := rt.At(t, rt.Spec(1354), 1, machine.Pending)
	if Replaceable(migration) {
		t.Error("an approved migration is replaceable")
	}
	migration.Approved = false
	if !Replaceable(migration) || !Replaceable(rt.At(t, rt.Spec(1400, rt.Debug), 1, machine.RollingOut)) {
		t.Error("a plan that waits for approval, or a plain rollout, is not replaceable")
	}
}
