package machine_test

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cnoctl/cnoctl/machine"
)

type oneStep struct{}

func (oneStep) Len() int { return 1 }

func TestAFullLogKeepsItsFirstAndItsLatestEntries(t *testing.T) {
	r := machine.New("1", "Update", oneStep{}, time.Time{})
	for i := range 1000 {
		r.Note(machine.LogEntry{Action: machine.LogPaused, By: strconv.Itoa(i), Detail: strings.Repeat("é\n", 1000)})
	}
	entries := r.Log.Entries
	if got := []string{entries[19].By, entries[20].By, entries[99].By}; strings.Join(got, " ") != "19 920 999" || r.Log.Dropped != 900 {
		t.Errorf("it keeps %v, and has dropped %d", got, r.Log.Dropped)
	}
	text, err := json.Marshal(r.Log)
	if err != nil || len(text) > 40<<10 || strings.ContainsAny(string(text), `\`) {
		t.Errorf("it is stored in %d bytes, as %.500s: %v", len(text), text, err)
	}
}
