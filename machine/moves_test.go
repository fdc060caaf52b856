package machine

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

type steps int

func (s steps) Len() int { return int(s) }

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func TestEveryStepPassesThroughTheFivePhases(t *testing.T) {
	r := New("1-a", "Test", steps(2), noon)
	var got []string
	for i := 1; !r.Phase.Ended(); i++ {
		if err := r.Advance(noon.Add(time.Duration(i) * time.Second)); err != nil {
			t.Fatal(err)
		}
		got = append(got, fmt.Sprint(r.Step, " ", r.Phase))
	}
	want := []string{
		"1 Validating", "1 Rendering", "1 RollingOut", "1 WaitingForMachines", "1 Finalizing",
		"2 Validating", "2 Rendering", "2 RollingOut", "2 WaitingForMachines", "2 Finalizing", "2 Succeeded",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if last := r.Timings[len(r.Timings)-1]; last != (Timing{Step: 2, Phase: Finalizing, Seconds: 1}) || r.EndedAt.IsZero() {
		t.Errorf("last timing %+v, ended at %v", last, r.EndedAt)
	}
}

func TestNoMoveLeavesAnEnding(t *testing.T) {
	for _, phase := range []Phase{Succeeded, Rejected, Aborted, Superseded} {
		for _, move := range table() {
			r := New("1-a", "Test", steps(2), noon)
			r.Phase = phase
			if err := r.fire(move.event, "", noon); err == nil || r.Phase != phase {
				t.Errorf("%s left %s for %s", move.event, phase, r.Phase)
			}
		}
	}
}

func TestRejectionIsPossibleOnlyWhileNothingWasApplied(t *testing.T) {
	for step := 1; step <= 2; step++ {
		for _, phase := range running() {
			r := New("1-a", "Test", steps(2), noon)
			r.Phase, r.Step = phase, step
			want := step == 1 && slices.Contains([]Phase{Pending, Validating, Rendering}, phase)
			if can, err := r.CanReject(), r.Reject("no", noon); can != want || (err == nil) != want {
				t.Errorf("step %d, %s: CanReject %v, Reject %v", step, phase, can, err)
			}
		}
	}
}

// looplab/fsm lets a repeated event and source overwrite the earlier one in silence.
func TestTableHasNoRepeatedMove(t *testing.T) {
	seen := map[string]bool{}
	for _, move := range table() {
		for _, from := range move.from {
			key := fmt.Sprint(move.event, " from ", from)
			if seen[key] {
				t.Errorf("%s is listed twice", key)
			}
			seen[key] = true
		}
	}
}

func TestMarksClearWithoutLosingThePlace(t *testing.T) {
	r := New("1-a", "Test", steps(1), noon)
	r.Phase = WaitingForMachines
	later := noon.Add(time.Hour)
	if !r.Wait("1/3", "a", &Mark{Cause: "PoolPaused", Message: "worker"}, noon) {
		t.Error("a new mark is worth saving")
	}
	if r.Wait("1/3", "a", &Mark{Cause: "PoolPaused", Message: "worker"}, later) {
		t.Error("the same wait asked for a write")
	}
	if !r.Wait("1/3", "a", &Mark{Cause: "PoolPaused", Message: "master"}, later) || !r.Blocked.Since.Equal(noon) {
		t.Errorf("the same cause must keep its start: %+v", r.Blocked)
	}
	if !r.Wait("1/3", "a", nil, later) || r.Blocked != nil || r.Phase != WaitingForMachines || !r.ProgressedAt.Equal(noon) {
		t.Errorf("after clearing: %+v", r)
	}
}

func TestDecode(t *testing.T) {
	r := New("1-a", "Test", steps(2), noon)
	data, err := json.Marshal(r)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := Decode[steps](data); err != nil || !cmp.Equal(r, got) {
		t.Errorf("round trip: %v %s", err, cmp.Diff(r, got))
	}
	var newer *NewerError
	if _, err := Decode[steps]([]byte(`{"version":3,"step":{"new":"shape"}}`)); !errors.As(err, &newer) {
		t.Errorf("a newer version gave %v", err)
	}
	for text, want := range map[string]string{
		`{`:  "not a workflow record",
		`{}`: "version is 0",
		`{"version":1,"phase":"Flying","step":1,"plan":1}`:    "unknown phase",
		`{"version":1,"phase":"Rendering","step":3,"plan":2}`: "step 3 of a plan with 2",
	} {
		if _, err := Decode[steps]([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestTurningBackFromAnyPhaseEndsAsAborted(t *testing.T) {
	for _, phase := range running() {
		r := New("1-a", "Test", steps(3), noon)
		r.Phase, r.Step, r.Paused = phase, 2, &Mark{Cause: "Paused"}
		if err := r.TurnBack(steps(1), "me", noon); err != nil || r.Phase != Validating || r.Step != 1 || r.Paused != nil || *r.Abort != (Abort[steps]{"me", 2, phase, 3}) {
			t.Fatalf("from %s: %v, %+v", phase, err, r)
		}
		if r.CanReject() || r.TurnBack(steps(1), "me", noon) == nil {
			t.Errorf("from %s: the way back can be left", phase)
		}
		for !r.Phase.Ended() {
			if err := r.Advance(noon); err != nil {
				t.Fatal(err)
			}
		}
		if r.Phase != Aborted {
			t.Errorf("from %s: ended as %s", phase, r.Phase)
		}
	}
}
