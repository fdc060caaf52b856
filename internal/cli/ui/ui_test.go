package ui

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/internal/terminal"
	rt "github.com/cnoctl/cnoctl/internal/workflow/store/storetest"
	"github.com/cnoctl/cnoctl/machine"
)

// migrating is the status of a migration in which the cluster has supplied some text.
func migrating(t *testing.T, step int, phase machine.Phase, node string) *control.Status {
	w := rt.At(t, rt.Spec(1354), step, phase)
	w.Wait("waiting for "+node, "1", nil, rt.Now())
	w.RequestedBy = node
	return &control.Status{
		Operator: "native", OperatorRunning: true, Workflow: control.WorkflowOf(w),
		Network: control.Network{Type: "OVNKubernetes", MTU: 1354, MigratingFrom: 1400, IPsec: "Disabled"},
		Pools: []mco.PoolProgress{
			{Name: "master", Total: 3, Done: 3},
			{Name: "worker", Total: 10, Done: 5, Active: []mco.NodeActivity{{Name: node, Activity: "draining"}}},
		},
	}
}

func screen(width, height int) func() (int, int, error) {
	return func() (int, int, error) { return width, height, nil }
}

func noScreen() (int, int, error) { return 0, 0, errors.New("not a terminal") }

func TestThePlanShowsStepsRebootsAndChanges(t *testing.T) {
	plan, err := PlanOf(rt.At(t, rt.Spec(1400, rt.Encrypted), 1, machine.Pending).Plan)
	rt.Must(t, err)
	var out strings.Builder
	plan.Print(&out, 6, rt.Now())
	want := `Plan: IPsecEnable, 4 steps, 3 reboots per node (6 nodes)
  1. Prepare every node to accept MTU 1400 and send MTU 1354 (reboots every node)
  2. Switch every node to MTU 1354 (reboots every node)
     Point of no return: once step 2 has begun, abort cannot undo it.
  3. Install IPsec support on every host (reboots every node)
  4. Turn encryption on
Changes:
  spec.defaultNetwork.ovnKubernetesConfig.ipsecConfig.mode: "Disabled" -> "Full"
  spec.defaultNetwork.ovnKubernetesConfig.mtu: 1400 -> 1354
Host MTU: 1500 (from --host-mtu)
`
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Error(diff)
	}
}

func TestTheStatusShowsStepPhaseAndPools(t *testing.T) {
	var out strings.Builder
	PrintStatus(&out, migrating(t, 2, machine.WaitingForMachines, "worker-5"), rt.Now().Add(20*time.Minute))
	want := `Operator:  cnoctl's network operator (native)
Network:   OVNKubernetes, MTU migrating from 1400 to 1354, IPsec Disabled
Workflow:  1-abcdef MTUMigration, started 20m ago
Step:      2 of 2: Switch every node to MTU 1354
Now:       waiting for worker-5
Pools:     master [####################]  3/3
           worker [##########..........]  5/10 worker-5 draining
`
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Error(diff)
	}
}

func TestTextFromTheClusterCannotSteerTheTerminal(t *testing.T) {
	const text = "n\x1b[2J\r\n\u009b\u202e\t\xff%s"
	st := migrating(t, 1, machine.WaitingForMachines, text)
	for name, show := range map[string]func(io.Writer){
		"status":  func(w io.Writer) { PrintStatus(w, st, rt.Now()) },
		"history": func(w io.Writer) { PrintHistory(w, []*control.Workflow{st.Workflow}, rt.Now()) },
		"plan":    func(w io.Writer) { Plan{Warnings: []string{text}}.Print(w, 0, rt.Now()) },
		"log":     func(w io.Writer) { NewProgress(w, noScreen, rt.Now).Show(st) },
		"screen":  func(w io.Writer) { NewProgress(w, screen(200, 24), rt.Now).Show(st) },
		"trouble": func(w io.Writer) { NewProgress(w, screen(200, 24), rt.Now).Trouble(errors.New(text)) },
	} {
		var out strings.Builder
		show(&out)
		if got := out.String(); strings.ContainsAny(got, "\x1b\r\u009b\u202e\t") || !strings.Contains(got, `n\x1b[2J\r\n\u009b\u202e\t`+"\ufffd%s") {
			t.Errorf("%s: %q", name, got)
		}
	}
}

func TestAPluginShowsATicketAsItWasTyped(t *testing.T) {
	const ticket = "CHG42, and then cnoctl cleanup"
	st := migrating(t, 1, machine.WaitingForMachines, "worker-5")
	st.Workflow.Ticket = ticket
	st.Workflow.Record.Note(machine.LogEntry{At: rt.Now(), Action: machine.LogTicketSet, Detail: ticket})
	for name, show := range map[string]func(io.Writer){
		"status":   func(w io.Writer) { PrintStatus(w, st, rt.Now()) },
		"history":  func(w io.Writer) { PrintHistory(w, []*control.Workflow{st.Workflow}, rt.Now()) },
		"evidence": func(w io.Writer) { Evidence{Workflow: st.Workflow}.Print(w, rt.Now()) },
		"plan":     func(w io.Writer) { Plan{Ticket: ticket}.Print(w, 0, rt.Now()) },
	} {
		var out strings.Builder
		show(&terminal.Screen{Writer: &out, Program: "oc cno"})
		if got := out.String(); !strings.Contains(got, ticket+"\n") || strings.Contains(got, "oc cno cleanup") {
			t.Errorf("%s: %q", name, got)
		}
	}
}

func TestALogRepeatsNothing(t *testing.T) {
	var out strings.Builder
	progress := NewProgress(&out, noScreen, rt.Now)
	progress.Show(migrating(t, 1, machine.WaitingForMachines, "a"))
	out.Reset()
	progress.Show(migrating(t, 1, machine.WaitingForMachines, "a"))
	progress.Show(migrating(t, 1, machine.WaitingForMachines, "b"))
	want := logTime + "  waiting for b\n" + logTime + "  pool worker 5/10: b draining\n"
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Error(diff)
	}
}

func TestARedrawErasesExactlyTheLastBlock(t *testing.T) {
	for _, size := range [][2]int{{120, 24}, {30, 24}, {30, 4}} {
		var out strings.Builder
		progress := NewProgress(&out, screen(size[0], size[1]), rt.Now)
		progress.Show(migrating(t, 1, machine.WaitingForMachines, "worker-5"))
		rows := strings.Split(strings.TrimSuffix(out.String(), "\n"), "\n")
		for _, row := range rows {
			if len([]rune(row)) >= size[0] || len(rows) >= size[1] {
				t.Errorf("%v: %q, one of %d rows, does not fit", size, row, len(rows))
			}
		}
		out.Reset()
		progress.Show(migrating(t, 2, machine.RollingOut, "worker-5"))
		progress.Show(migrating(t, 2, machine.WaitingForMachines, "worker-5"))
		if got := out.String(); !strings.HasPrefix(got, fmt.Sprintf("\x1b[%dA\r\x1b[J✓ Step 1/2", len(rows))) || strings.Count(got, "✓") != 1 {
			t.Errorf("%v: after %d rows came %q", size, len(rows), got)
		}
	}
}
