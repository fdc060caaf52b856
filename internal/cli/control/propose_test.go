package control_test

import (
	"errors"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/sandbox/memory"
	"github.com/cnoctl/cnoctl/migrations"
)

func TestProposePlansWithoutWriting(t *testing.T) {
	w := newWorld(t)
	w.writesNothing(func() {
		p := w.propose(mtu(1354))
		if p.Plan.Len() != 2 || config.PodMTU(p.Plan.Goal()) != 1354 || p.Nodes != 3 || p.Obstacles != nil {
			t.Errorf("%d steps on %d nodes, obstacles %+v; want 2 steps to 1354 on 3", p.Plan.Len(), p.Nodes, p.Obstacles)
		}
		if !w.propose(mtu(1400)).Empty() {
			t.Error("the MTU in force was planned again")
		}
		_, err := w.Propose(w.ctx, mtu(9000))
		if _, refused := errors.AsType[*migrations.Refusal](err); !refused {
			t.Errorf("an MTU above the hosts' gave %v, want a refusal", err)
		}
	})
}

func TestProposeMeetsARunningWorkflow(t *testing.T) {
	w := newWorld(t)
	id := w.start(mtu(1354))
	w.writesNothing(func() {
		if p := w.propose(mtu(1354)); p.Running == nil || p.Running.ID != id {
			t.Errorf("the same change did not join workflow %s", id)
		}
		if p := w.propose(gateway(false)); !p.Empty() || p.Running != nil {
			t.Error("a change that was met before the workflow began should leave nothing to do")
		}
		for _, other := range []control.Change{mtu(1300), gateway(true)} {
			_, err := w.Propose(w.ctx, other)
			w.expectRefusal(err, "one runs at a time")
		}
	})
}

func TestProposeForcesAChangeOverARunningStepOnlyIfToldTo(t *testing.T) {
	w := newWorld(t)
	w.start(mtu(1354))
	w.pass()
	_, err := w.Propose(w.ctx, control.Change{Force: true})
	w.expectRefusal(err, "--even-if-migrating")
	p := w.propose(control.Change{Force: true, EvenIfMigrating: true})
	if p.Running != nil || p.Plan.Len() == 0 || !p.Plan.Steps[0].AllowsAll() {
		t.Errorf("got a plan of kind %q, want a forced change of its own", p.Plan.Kind)
	}
}

func TestProposeJoinsAForcedChangeWithAnother(t *testing.T) {
	w := newWorld(t)
	w.editByHand(`{"defaultNetwork":{"ovnKubernetesConfig":{"genevePort":6082}}}`)
	id := w.start(control.Change{Force: true})
	if p := w.propose(control.Change{Force: true}); p.Running == nil || p.Running.ID != id {
		t.Errorf("a second force-reset did not join workflow %s", id)
	}
}

func TestProposeTriesTheEditsAsDryRuns(t *testing.T) {
	networks := schema.GroupResource{Resource: "networks"}
	denied := apierrors.NewForbidden(networks, "cluster", errors.New("the policy says no"))
	for name, c := range map[string]struct {
		// The dry run with this number, from 1, gets the answer.
		nth      int
		answer   error
		readOnly bool

		obstacle, warning string
		fails             bool
	}{
		"a denied first edit is an obstacle": {nth: 1, answer: denied, obstacle: "the policy says no"},
		"a denied later edit is a warning":   {nth: 2, answer: denied, warning: "would refuse the edit of step 2"},
		"a reader may see the plan":          {nth: 1, answer: denied, readOnly: true, warning: "you may not make these edits"},
		"a conflict is tried again":          {nth: 1, answer: apierrors.NewConflict(networks, "cluster", errors.New("changed"))},
		"an outage is no verdict":            {nth: 1, answer: apierrors.NewServiceUnavailable("away"), fails: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			dryRuns := 0
			w.readOnly = c.readOnly
			w.before = func(r memory.Request) error {
				if r.Verb != "patch" || r.Writes() {
					return nil
				}
				dryRuns++
				if dryRuns == c.nth {
					return c.answer
				}
				return nil
			}
			p, err := w.Propose(w.ctx, mtu(1354))
			if c.fails {
				if !errors.Is(err, c.answer) {
					t.Errorf("got %v, want %v", err, c.answer)
				}
				return
			}
			w.must(err)
			if dryRuns < c.nth {
				t.Fatalf("only %d dry runs were sent", dryRuns)
			}
			if c.obstacle != "" && p.Obstacles != nil {
				w.expectRefusal(p.Obstacles, c.obstacle)
			} else if c.obstacle != "" || p.Obstacles != nil {
				t.Errorf("obstacles %+v, want %q", p.Obstacles, c.obstacle)
			}
			if warnings := strings.Join(p.Plan.Warnings, "\n"); !strings.Contains(warnings, c.warning) {
				t.Errorf("the warnings %q lack %q", warnings, c.warning)
			}
		})
	}
}
