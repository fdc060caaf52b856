package workflow

import "testing"

func TestEveryRequestHasOneDecision(t *testing.T) {
	states := [...]State{Unconfirmed, Confirmed, AwaitingApproval, RunningReplaceable, RunningInOrder}
	for name, c := range map[string]struct {
		request Request
		want    [len(states)]Decision
	}{
		"a command":                   {Request{Changes, Waits, false}, [...]Decision{Start, Start, Supersede, Queue, Queue}},
		"an edit or a file":           {Request{Changes, Replaces, false}, [...]Decision{Start, Start, Supersede, Supersede, Queue}},
		"force, even if migrating":    {Request{Changes, Overrides, false}, [...]Decision{Start, Start, Supersede, Supersede, Supersede}},
		"the same request again":      {Request{Changes, Replaces, true}, [...]Decision{Ignore, Ignore, Join, Join, Join}},
		"an edit that was taken back": {Request{NoChange, Replaces, false}, [...]Decision{Start, Ignore, Supersede, Supersede, Queue}},
		"a command with no effect":    {Request{NoChange, Waits, false}, [...]Decision{Start, Ignore, Supersede, Queue, Queue}},
		"a bad edit":                  {Request{Refused, Replaces, false}, [...]Decision{Reject, Reject, Reject, Queue, Queue}},
		"a bad forced change":         {Request{Refused, Overrides, false}, [...]Decision{Reject, Reject, Reject, Queue, Queue}},
		"the same bad edit again":     {Request{Refused, Replaces, true}, [...]Decision{Ignore, Ignore, Join, Join, Join}},
	} {
		for i, state := range states {
			if got := Decide(state, c.request); got != c.want[i] {
				t.Errorf("%s, in state %d: got %s, want %s", name, state, got, c.want[i])
			}
		}
	}
}
