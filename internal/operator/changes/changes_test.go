package changes

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/config/networkchange"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

func workflowAt(sequence int64, phase machine.Phase, digest string) *store.Workflow {
	w := machine.New(fmt.Sprint(sequence), "Update", migrations.Plan{Steps: []migrations.Step{{Summary: "Update"}}}, time.Time{})
	w.Sequence, w.Phase, w.Approved, w.Origin.Digest = sequence, phase, true, digest
	return w
}

func TestAChangeIsTriedAgainOnlyIfTheJournalShowsThatItNeverRan(t *testing.T) {
	other := func(sequence int64) *store.Workflow { return workflowAt(sequence, machine.Succeeded, "") }
	for name, tc := range map[string]struct {
		workflow string
		history  history
		want     string
	}{
		"nothing has begun since":         {"", history{other(5)}, "again"},
		"only others have begun since":    {"", history{other(7), other(6)}, "again"},
		"it is running":                   {"", history{workflowAt(6, machine.Rendering, "d")}, "running"},
		"it ended, and another has begun": {"", history{other(7), workflowAt(6, machine.Succeeded, "d")}, "Succeeded"},
		"it was superseded":               {"6", history{other(7), workflowAt(6, machine.Superseded, "d")}, "Superseded"},
		"it may have left the journal":    {"", history{other(8), other(7)}, reasonRecordLost},
		"the journal was deleted":         {"", nil, reasonRecordLost},
		"its workflow is gone":            {"6", history{other(5)}, reasonRecordLost},
	} {
		e := &entry{Origin: machine.Origin{Digest: "d"}, After: 5, Workflow: tc.workflow}
		e.follow(tc.history, time.Time{})
		got := "again"
		if e.Ending != nil {
			got = e.Ending.Reason
		} else if e.started() {
			got = "running"
		}
		if got != tc.want {
			t.Errorf("%s: got %s, want %s", name, got, tc.want)
		}
	}
}

func objectFrom(t *testing.T, text string) *object {
	t.Helper()
	stored := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte("apiVersion: cnoctl.io/v1alpha1\nkind: NetworkChange\n"+text), stored); err != nil {
		t.Fatal(err)
	}
	o, err := objectOf(stored)
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func TestAStatusAloneKeepsAChangeFromRunningAgain(t *testing.T) {
	for status, want := range map[string]string{
		"{digest: d, ending: {succeeded: true, reason: Written}}": reasonWritten,
		"{digest: d, workflow: 3-abc}":                            reasonRecordLost,
	} {
		e := entryOf(objectFrom(t, "spec: {edit: {}}\nstatus: "+status), &ledger{}, nil, time.Time{})
		if !e.started() || e.Ending.Reason != want {
			t.Errorf("with the status %s: got %+v, want %s", status, e, want)
		}
	}
}

func TestAChangeIsKnownByItsNameAndFixedSpec(t *testing.T) {
	first := objectFrom(t, "metadata: {name: a, uid: one}\nspec: {edit: {}, ticket: T}")
	for text, same := range map[string]bool{
		"metadata: {name: a, uid: two}\nspec: {ticket: T, edit: {}, paused: true, abort: true, schedule: {poolOrder: [x]}}": true,
		"metadata: {name: b}\nspec: {edit: {}, ticket: T}":                                                                  false,
		"metadata: {name: a}\nspec: {edit: {operatorConfig: {logLevel: Debug}}, ticket: T}":                                 false,
	} {
		if got := objectFrom(t, text).digest == first.digest; got != same {
			t.Errorf("%s: the same change is %t, want %t", text, got, same)
		}
	}
}

func TestTheOlderObjectHasItsTurnFirstWhateverItsName(t *testing.T) {
	at := func(name, second string) *object {
		return objectFrom(t, fmt.Sprintf("metadata: {name: %s, creationTimestamp: '2030-01-01T00:00:%sZ'}", name, second))
	}
	if byTurn(at("b", "01"), at("a", "02")) >= 0 || byTurn(at("a", "01"), at("b", "01")) >= 0 {
		t.Error("the order is not by time and then by name")
	}
}

func TestReadyNeedsEveryProofPassedOrWaived(t *testing.T) {
	for outcome, want := range map[machine.ProofOutcome]string{
		machine.ProofPassed: "Ready Succeeded", machine.ProofSkipped: "Ready ProofsWaived", machine.ProofNotMade: "Stalled Unproven", "": "Stalled Unproven",
	} {
		w := workflowAt(1, machine.Succeeded, "d")
		w.Plan.Steps[0].Proofs = []migrations.Proof{{Name: migrations.ProveMTU}}
		if outcome != "" {
			w.Proofs = []machine.ProofResult{{Step: 1, Name: string(migrations.ProveMTU), Outcome: outcome}}
		}
		if r := reportOfEnding(endingOf(w), false); r.condition+" "+r.reason != want {
			t.Errorf("with a proof that is %q: got %+v, want %s", outcome, r, want)
		}
	}
}

func TestAnEditOfTheScheduleLeavesItsOtherPartsAlone(t *testing.T) {
	before := networkchange.Schedule{PoolOrder: []string{"a"}, HoldAfter: []string{"a"}, NodeTime: &metav1.Duration{Duration: time.Minute}}
	after := networkchange.Schedule{PoolOrder: []string{"a"}, Windows: []string{"w"}, NodeTime: before.NodeTime}
	want := machine.Schedule{HoldAfter: []string{}, Windows: []string{"w"}}
	if got := editedParts(before, after); !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

// The text is stored in clusters, and so is never edited.
const ledgerInFormat1 = `{"version":1,"changes":[{"name":"a","digest":"d","after":4,"workflow":"5-abc","operatorEdit":{"x":null},` +
	`"clusterEdit":{"y":1},"paused":true,"schedule":{"poolOrder":["master"]},` +
	`"ending":{"succeeded":true,"reason":"Succeeded","message":"done","at":"2030-01-01T00:00:00Z"}}]}`

func TestAStoredLedgerReadsBackWhole(t *testing.T) {
	l, err := decodeLedger(ledgerInFormat1)
	if err != nil {
		t.Fatal(err)
	}
	if text, err := l.encode(); text != ledgerInFormat1 || err != nil {
		t.Errorf("got %s, %v", text, err)
	}
}

func TestADamagedOrNewerLedgerIsNotTakenForAnEmptyOne(t *testing.T) {
	for _, text := range []string{"", "{}", "null", `{"version":1,"changes":[null]}`, ledgerInFormat1[:80]} {
		if _, err := decodeLedger(text); err == nil {
			t.Errorf("%q was read", text)
		}
	}
	_, err := decodeLedger(`{"changes":{},"version":2}`)
	if _, newer := errors.AsType[*machine.NewerError](err); !newer {
		t.Errorf("got %v", err)
	}
}

func TestAFullLedgerForgetsTheOldestEndedChange(t *testing.T) {
	l := &ledger{Version: ledgerVersion, Changes: []*entry{{Origin: machine.Origin{Digest: "running"}}}}
	for i := range ledgerEntries {
		l.put(&entry{
			Origin: machine.Origin{Name: strings.Repeat("n", 253), Digest: fmt.Sprint(i)},
			Ending: ending(true, reasonWritten, strings.Repeat("m", 2*longestEnding), time.Time{}),
		})
	}
	if _, err := l.encode(); err != nil || len(l.Changes) != ledgerEntries || l.find("running") == nil || l.find("0") != nil {
		t.Errorf("%d are kept, and the first is %s: %v", len(l.Changes), l.Changes[0].Digest, err)
	}
}

func TestOnlyTheRunnerIsCutOffByAChangeOfPlugin(t *testing.T) {
	rolled := migrations.Plan{Steps: []migrations.Step{{Reboots: true}}}
	offline := migrations.Plan{Steps: []migrations.Step{{Reboots: true}, {Reboots: true, ManualReboot: true}}}
	got := []bool{cutsOffController(cluster.Stock, offline), cutsOffController(cluster.Stock, rolled), cutsOffController(cluster.Native, offline)}
	if want := []bool{true, false, false}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
