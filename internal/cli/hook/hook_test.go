package hook

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestEventsArriveInOrderAsDataOnly(t *testing.T) {
	t.Chdir(t.TempDir())
	c := Start(t.Context(), "cat >> seen")
	c.Send("$(touch made) `touch made`; touch made\n'")
	c.Send("second")
	c.Close(t.Context())
	seen, err := os.ReadFile("seen")
	if want := "\"$(touch made) `touch made`; touch made\\n'\"\n\"second\"\n"; err != nil || string(seen) != want {
		t.Errorf("the command read %q, %v; want %q", seen, err, want)
	}
	if _, err := os.Stat("made"); err == nil {
		t.Error("the event's text was run")
	}
}

func TestAFailureIsToldAndTheNextEventStillRuns(t *testing.T) {
	c := Start(t.Context(), "cat >&2; exit 3")
	c.Send("first")
	c.Send("second")
	c.Close(t.Context())
	if got, want := fmt.Sprint(c.Failures()), `[exit status 3: "first" exit status 3: "second"]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestACommandThatHangsHoldsNobodyUp(t *testing.T) {
	c := Start(t.Context(), "exec sleep 600")
	for i := range 2 * backlog {
		c.Send(i)
	}
	ended, end := context.WithCancel(t.Context())
	end()
	c.Close(ended)
	if got := fmt.Sprint(c.Failures()); !strings.Contains(got, "dropped") || !strings.Contains(got, "stopped") {
		t.Errorf("told %s", got)
	}
}
