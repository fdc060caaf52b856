package ui

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/mco"
	rt "github.com/cnoctl/cnoctl/internal/workflow/store/storetest"
	"github.com/cnoctl/cnoctl/machine"
)

var logTime = rt.Now().Format("2006-01-02 15:04:05 ")

func rolling(t *testing.T, done, total int, active ...mco.NodeActivity) *control.Status {
	st := migrating(t, 1, machine.WaitingForMachines, fmt.Sprintf("pool worker %d/%d", done, total))
	st.Workflow.Record.Progress = mco.TallyKeyPrefix + st.Workflow.Record.Message
	st.Pools = []mco.PoolProgress{{Name: "worker", Done: done, Total: total, Active: active}}
	return st
}

func TestALogFollowsASmallPoolNodeByNode(t *testing.T) {
	var out strings.Builder
	log := NewProgress(&out, noScreen, rt.Now)
	log.Show(rolling(t, 0, 2))
	for _, doing := range []string{"updating", "draining", "updating", "rebooting", "updating"} {
		log.Show(rolling(t, 0, 2, mco.NodeActivity{Name: "a", Activity: doing}))
	}
	log.Trouble(errors.New("EOF"))
	log.Trouble(errors.New("EOF"))
	held := rolling(t, 1, 2, mco.NodeActivity{Name: "b", Activity: "draining", Drain: "held by pod x/y", HeldBy: []mco.DrainBlocker{{Namespace: "x", Pod: "y"}}})
	held.Workflow.Estimate = &control.Estimate{SecondsLeft: 15500, Rounds: 2, Nodes: 1}
	log.Show(held)
	held.Workflow.Record.Blocked = &machine.Mark{Message: "the drain of b is held by pod x/y", Next: "look"}
	held.Workflow = control.WorkflowOf(held.Workflow.Record)
	log.Show(held)
	log.Show(rolling(t, 2, 2))
	next := migrating(t, 2, machine.Rendering, "")
	next.Workflow.Record.Message, next.Pools = "", nil
	log.Show(next)
	want := `Step 1/2 of MTUMigration: Prepare every node to accept MTU 1400 and send MTU 1354
  waiting for the nodes
  pool worker 0/2: a draining
  pool worker 0/2: a rebooting
Cannot read the cluster (EOF); still trying
The cluster answers again
  pool worker 1/2: b draining
Node b of pool worker is draining; the drain is held by pod x/y; next: oc -n x describe pod y
Time left: about 4h20m for 2 rounds of reboots, going by 1 finished node
Blocked: the drain of b is held by pod x/y
Next: look
No longer blocked
  pool worker 2/2 done
Step 1/2 done in 0s
Step 2/2 of MTUMigration: Switch every node to MTU 1354
`
	if diff := cmp.Diff(want, strings.ReplaceAll(out.String(), logTime, "")); diff != "" {
		t.Error(diff)
	}
}

func TestALogOfTwoThousandNodesIsShortAndNeverSilentForLong(t *testing.T) {
	var out strings.Builder
	now, said := rt.Now(), rt.Now()
	log := NewProgress(&out, noScreen, func() time.Time { return now })
	st := rolling(t, 0, 2000)
	for done := range 2001 {
		st.Pools[0].Done, st.Pools[0].Active = done, nil
		for i := range min(20, 2000-done) {
			st.Pools[0].Active = append(st.Pools[0].Active, mco.NodeActivity{Name: fmt.Sprint(done + i), Activity: "draining", Drain: "held a moment"})
		}
		before := out.Len()
		if log.Show(st); out.Len() > before {
			said = now
		}
		if now.Sub(said) > heartbeat {
			t.Fatalf("silent from %v to %v", said, now)
		}
		now = now.Add(12 * time.Second)
	}
	if got := out.String(); strings.Count(got, "\n") > 45 || !strings.Contains(got, "pool worker 1000/2000: 20 draining") {
		t.Errorf("the log reads:\n%s", got)
	}
}

func TestAFloodOfNodeAlertsHidesNoNote(t *testing.T) {
	st := rolling(t, 0, 2)
	st.Pools, st.Notes = nil, []string{"nobody is advancing this workflow"}
	for i := range 30 {
		held := mco.NodeActivity{Name: fmt.Sprint("node-", i), Activity: "draining", Drain: "held by pod x/y"}
		st.Pools = append(st.Pools, mco.PoolProgress{Name: fmt.Sprint("pool-", i), Total: 2, Active: []mco.NodeActivity{held}})
	}
	var out strings.Builder
	NewProgress(&out, noScreen, rt.Now).Show(st)
	if text := out.String(); !strings.Contains(text, "... and 10 more") || !strings.Contains(text, "Note: nobody is advancing") {
		t.Errorf("got:\n%s", text)
	}
}
