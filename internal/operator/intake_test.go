package operator

import (
	"slices"
	"testing"

	"github.com/cnoctl/cnoctl/internal/workflow"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	rt "github.com/cnoctl/cnoctl/internal/workflow/store/storetest"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

func TestAnEditStartsOneWorkflow(t *testing.T) {
	applied := rt.Spec(1400)
	to := func(mtu uint32) proposal {
		return proposal{plan: rt.Plan(t, migrations.Request{Applied: applied, Desired: rt.Spec(mtu)})}
	}
	bad := proposal{refusal: &migrations.Refusal{Verdict: "unsafe"}}
	succeeded := rt.At(t, rt.Spec(1400, rt.Debug), 1, machine.Succeeded)
	rolling := rt.At(t, rt.Spec(1400, rt.Debug), 1, machine.RollingOut)
	waiting := rt.At(t, rt.Spec(1354), 1, machine.Pending)
	waiting.Approved = false
	rejected := func(why string) *store.Workflow {
		w := rt.At(t, rt.Spec(1354), 1, machine.Validating)
		rt.Must(t, w.Reject(why, rt.Now()))
		return w
	}
	const none, refusal, recheck, migration = -1, 0, 1, 2 // by the number of steps
	for name, c := range map[string]struct {
		current  *store.Workflow
		proposed proposal
		want     int
	}{
		"idle":                         {succeeded, to(1400), none},
		"a takeover":                   {nil, to(1400), recheck},
		"an edit":                      {succeeded, to(1354), migration},
		"a bad edit":                   {succeeded, bad, refusal},
		"the same bad edit":            {rejected(bad.refusal.Error()), bad, none},
		"another bad edit":             {rejected("other"), bad, refusal},
		"a bad edit undone":            {rejected("other"), to(1400), recheck},
		"a plan that a phase rejected": {rejected("other"), to(1354), none},
		"a bad edit during a rollout":  {rolling, bad, none},
		"the plan that waits":          {waiting, to(1354), none},
		"another plan while one waits": {waiting, to(1300), migration},
		"a waiting edit undone":        {waiting, to(1400), recheck},
	} {
		plan := c.proposed.planToRecord(applied)
		decision, err := decide(c.current, c.proposed, plan)
		rt.Must(t, err)
		got := none
		if slices.Contains([]workflow.Decision{workflow.Start, workflow.Supersede, workflow.Reject}, decision) {
			got = plan.Len()
		}
		if got != c.want {
			t.Errorf("%s: got %d steps, want %d", name, got, c.want)
		}
	}
}
