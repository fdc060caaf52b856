package store

import (
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cnoctl/cnoctl/internal/config"
	rt "github.com/cnoctl/cnoctl/internal/workflow/store/storetest"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

func workflowFor(t *testing.T, req migrations.Request) *Workflow {
	req.Applied = config.Recorded(rt.Spec(1400))
	plan := rt.Plan(t, req)
	return machine.New("1-abcdef", string(plan.Kind), plan, rt.Now())
}

// allowingOneField is a plan that format 1 cannot express.
func allowingOneField(t *testing.T) *Workflow {
	w := workflowFor(t, migrations.Request{Desired: rt.Spec(1400, rt.Debug)})
	w.Plan.Steps[0].Allows = []string{"spec.defaultNetwork.ovnKubernetesConfig.genevePort"}
	return w
}

func TestAWorkflowIsStoredInTheOldestFormatThatExpressesItAndReadsBackWhole(t *testing.T) {
	forced := workflowFor(t, migrations.Request{Desired: rt.Spec(1300), Force: true})
	waived := workflowFor(t, migrations.Request{Desired: rt.Spec(1354)})
	waived.NoteProof(machine.ProofResult{Name: "mtu", Step: 2, Outcome: machine.ProofSkipped, By: "someone", At: rt.Now()})
	leftBehind := allowingOneField(t)
	back := rt.Plan(t, migrations.Request{Applied: rt.Spec(1400, rt.Debug), Desired: rt.Spec(1400)})
	back.Undoes = back.From
	rt.Must(t, leftBehind.TurnBack(back, "someone", rt.Now()))
	for name, c := range map[string]struct {
		workflow *Workflow
		format   int
	}{
		"an update":                      {workflowFor(t, migrations.Request{Desired: rt.Spec(1400, rt.Debug)}), 1},
		"a migration that needs consent": {workflowFor(t, migrations.Request{Desired: rt.Spec(1354)}), 1},
		"a force-reset":                  {forced, 1},
		"a migration with proofs":        {workflowFor(t, migrations.Request{Desired: rt.Spec(1354), Prove: true}), 2},
		"the result of a proof":          {waived, 2},
		"one unsafe field":               {allowingOneField(t), 2},
		"the abort of that":              {leftBehind, 2},
	} {
		t.Run(name, func(t *testing.T) {
			text, err := encode(c.workflow, maxBytes)
			rt.Must(t, err)
			var header struct{ Version int }
			rt.Must(t, json.Unmarshal(text, &header))
			if header.Version != c.format {
				t.Errorf("stored in format %d, want %d", header.Version, c.format)
			}
			if newKeys := regexp.MustCompile(`"(allows|actions|approvalReason|proofs)"`); newKeys.Match(text) != (c.format == 2) {
				t.Errorf("format %d has the wrong keys: %s", c.format, text)
			}
			read, err := decode(text)
			rt.Must(t, err)
			want, wantErr := json.MarshalIndent(c.workflow, "", " ")
			got, gotErr := json.MarshalIndent(read, "", " ")
			rt.Must(t, errors.Join(wantErr, gotErr))
			if diff := cmp.Diff(string(want), string(got)); diff != "" {
				t.Errorf("(-written +read):\n%s", diff)
			}
		})
	}
}

func TestNothingIsWrittenThatWouldStopTheRunner(t *testing.T) {
	for name, c := range map[string]struct {
		reader  *Reader
		refused bool
	}{
		"an old runner": {&Reader{Name: "the old operator", Format: 1}, true},
		"a new runner":  {&Reader{Format: 2}, false},
		"no runner":     {nil, false},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			records := w.open()
			records.store.FindReader = func(context.Context) (*Reader, error) { return c.reader, nil }
			next := allowingOneField(t)
			next.Sequence = 1
			err := records.Begin(t.Context(), next)
			if _, old := errors.AsType[*OldReaderError](err); old != c.refused || (len(w.writes) == 0) != c.refused {
				t.Errorf("got %v, after writing %q", err, w.writes)
			}
		})
	}
}

func TestARunningWorkflowIsNotRaisedToAFormatThatItsRunnerCannotRead(t *testing.T) {
	w := newWorld(t)
	records := w.begin(migrations.Request{Desired: rt.Spec(1354)})
	records.store.FindReader = func(context.Context) (*Reader, error) { return &Reader{Name: "the old operator", Format: 1}, nil }
	records.Current.Pause(machine.Mark{})
	rt.Must(t, records.Save(t.Context()))

	records.Current.Plan.Steps[1].Allows = []string{"spec"}
	if err := records.Save(t.Context()); err == nil || !strings.Contains(err.Error(), "the old operator reads only format 1; upgrade") {
		t.Errorf("got %v", err)
	}
	if stored := w.open().Current; stored.Paused == nil || FormatOf(stored) != 1 {
		t.Errorf("stored: %+v", stored)
	}
}
