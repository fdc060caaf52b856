package control

import (
	"context"
	"strings"
	"testing"

	"github.com/cnoctl/cnoctl/internal/checks/preflight"
	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/internal/workflow/store/storetest"
	"github.com/cnoctl/cnoctl/migrations"
)

func TestARunnerThatCannotReadThePlanIsAnObstacle(t *testing.T) {
	plain := migrations.Plan{Steps: []migrations.Step{{Spec: storetest.Spec(1400)}}}
	needsFormat2 := migrations.Plan{Steps: []migrations.Step{{Spec: storetest.Spec(1400), Allows: []string{"spec.serviceNetwork"}}}}
	for _, c := range []struct {
		plan     migrations.Plan
		reads    int
		obstacle bool
	}{{plain, 1, false}, {needsFormat2, 1, true}, {needsFormat2, 2, false}} {
		records := store.NewStore(nil)
		records.FindReader = func(context.Context) (*store.Reader, error) {
			return &store.Reader{Name: "pod a", Format: c.reads}, nil
		}
		s := &Session{Cluster: &cluster.Cluster{Store: records}}
		var facts preflight.Facts
		storetest.Must(t, s.checkFormat(t.Context(), &Proposal{Plan: c.plan}, &facts))
		found := len(facts.Operator) == 1 && strings.Contains(facts.Operator[0].Message, "pod a reads only format 1")
		if found != c.obstacle {
			t.Errorf("a reader of format %d, a step that allows %q: got %+v", c.reads, c.plan.Steps[0].Allows, facts.Operator)
		}
	}
}
