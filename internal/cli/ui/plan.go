package ui

import (
	"cmp"
	"encoding/json"
	"io"
	"time"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/config/networkchange"
	"github.com/cnoctl/cnoctl/internal/config/specdiff"
	"github.com/cnoctl/cnoctl/internal/release/objectdiff"
	"github.com/cnoctl/cnoctl/internal/terminal"
	"github.com/cnoctl/cnoctl/internal/workflow/schedule"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

// Plan is a plan as people see it. Its JSON form is promised.
type Plan struct {
	Cluster *networkchange.Cluster `json:"cluster,omitempty"`
	Ticket  string                 `json:"ticket,omitempty"`

	Kind           migrations.Kind     `json:"kind"`
	Steps          []Step              `json:"steps"`
	RebootsPerNode int                 `json:"rebootsPerNode"`
	Changes        []specdiff.Change   `json:"changes"`
	Objects        *objectdiff.Effects `json:"objects,omitempty"`
	Forced         []migrations.Fault  `json:"forced,omitempty"`
	HostMTU        migrations.HostMTU  `json:"hostMTU,omitzero"`
	Warnings       []string            `json:"warnings,omitempty"`

	Schedule *control.Timetable `json:"schedule,omitempty"`
	// Pools are those that reboot, and RebootSeconds is how long that takes with every window open.
	Pools         []schedule.Pool `json:"pools,omitempty"`
	RebootSeconds int64           `json:"rebootSeconds,omitempty"`
	// Live is set for a plan that changes running pods, and IfLive for one that would with --live.
	Live   *control.LivePace        `json:"live,omitempty"`
	IfLive *control.LiveAlternative `json:"ifLive,omitempty"`
	// Briefing is set for a plan that is to be a document.
	Briefing *control.Briefing `json:"-"`

	forecast *schedule.Forecast
	schedule machine.Schedule
	// fresh is set for a plan that starts from nothing, and wayBack for one that undoes another.
	fresh, wayBack bool
	// step and phase are where a running workflow stands; step is 0 if none runs.
	step  int
	phase machine.Phase
}

// Step is one step of a Plan.
type Step struct {
	Summary        string            `json:"summary"`
	Reboots        bool              `json:"reboots"`
	Changes        []specdiff.Change `json:"changes"`
	MachineConfigs []string          `json:"machineConfigs,omitempty"`
	ManualReboot   bool              `json:"manualReboot,omitempty"`
	// Confirm is what the administrator must do before the step.
	Confirm  string  `json:"confirm,omitempty"`
	NoReturn bool    `json:"noReturn,omitempty"`
	Proofs   []Proof `json:"proofs,omitempty"`
	// Actions are what the step does besides changing the spec.
	Actions []migrations.ActionKind `json:"actions,omitempty"`
}

// PlanOf presents a plan.
func PlanOf(plan migrations.Plan) (Plan, error) {
	shown := Plan{
		Kind: plan.Kind, Steps: []Step{}, RebootsPerNode: plan.RebootsPerNode,
		Forced: plan.Forced, HostMTU: plan.HostMTU, Warnings: plan.Warnings,
		fresh: plan.From == nil, wayBack: plan.Undoes != nil,
	}
	var err error
	if shown.Changes, err = specdiff.Changes(plan.From, plan.Goal()); err != nil {
		return Plan{}, err
	}
	for i, step := range plan.Steps {
		changes, err := specdiff.Changes(plan.SpecAfter(i), step.Spec)
		if err != nil {
			return Plan{}, err
		}
		shown.Steps = append(shown.Steps, Step{
			Summary: step.Summary, Reboots: step.Reboots, Changes: changes, MachineConfigs: step.MachineConfigs,
			ManualReboot: step.ManualReboot, Confirm: step.Confirm, NoReturn: step.NoReturn != "", Proofs: proofsOf(step),
		})
		for _, action := range step.Actions {
			shown.Steps[i].Actions = append(shown.Steps[i].Actions, action.Kind)
		}
	}
	return shown, nil
}

// Print writes the plan. Nodes is how many a round of reboots reaches, or 0 if that is not known.
func (p Plan) Print(w io.Writer, nodes int, now time.Time) {
	if p.Cluster != nil {
		terminal.Line(w, "Cluster: %s", p.Cluster)
	}
	if p.Ticket != "" {
		terminal.Line(w, "Ticket: %s", terminal.Typed(p.Ticket))
	}
	terminal.Line(w, "Plan: %s, %s, %s", p.Kind, terminal.Count(len(p.Steps), "step"), p.reboots(nodes))
	for i, step := range p.Steps {
		suffix := ""
		if step.Reboots && !p.wayBack && !step.ManualReboot {
			suffix = " (reboots every node)"
		}
		if step.Confirm != "" {
			terminal.Line(w, "     Here the workflow waits for you to %s.", step.Confirm)
		}
		step.printProofs(w, i+1, false)
		terminal.Line(w, "  %d. %s%s", i+1, step.Summary, suffix+p.placeMark(i+1))
		if p.passesNoReturn(i) {
			terminal.Line(w, "     Point of no return: once step %d has begun, abort cannot undo it.", i+1)
		}
		step.printProofs(w, i+1, true)
	}
	p.printPace(w)
	p.printLive(w)
	p.printChanges(w)
	p.printObjects(w)
	var forced []string
	for _, fault := range p.Forced {
		forced = append(forced, fault.Field)
	}
	if len(forced) > 0 {
		terminal.Line(w, "Forced although unsafe:")
		terminal.Lines(w, "  ", forced)
	}
	if host := p.HostMTU; host.Value != 0 && host.ReadAt.IsZero() {
		terminal.Line(w, "Host MTU: %s", host)
	} else if host.Value != 0 {
		terminal.Line(w, "Host MTU: %d (from %s, %s ago)", host.Value, host.Source, took(now.Sub(host.ReadAt)))
	}
	p.printSchedule(w)
	PrintWarnings(w, p.Warnings)
}

// passesNoReturn reports whether the step with an index is the first of a run that cannot be undone.
func (p Plan) passesNoReturn(i int) bool {
	return p.Steps[i].NoReturn && (i == 0 || !p.Steps[i-1].NoReturn)
}

func (p Plan) reboots(nodes int) string {
	switch {
	case p.RebootsPerNode == 0:
		return "no reboots"
	case p.wayBack:
		return "at most " + terminal.Count(p.RebootsPerNode, "reboot") + " per node"
	case nodes == 0:
		return terminal.Count(p.RebootsPerNode, "reboot") + " per node"
	}
	return terminal.Count(p.RebootsPerNode, "reboot") + " per node (" + terminal.Count(nodes, "node") + ")"
}

const valueWidth = 200

func (p Plan) printChanges(w io.Writer) {
	if len(p.Changes) == 0 {
		return
	}
	terminal.Line(w, "Changes:")
	for _, c := range p.details() {
		if printListChange(w, c) {
			continue
		}
		from, to := contrast(cmp.Or(string(c.From), "unset"), cmp.Or(string(c.To), "unset"), valueWidth)
		if p.fresh {
			terminal.Line(w, "  %s: %s", c.Field, to)
		} else {
			terminal.Line(w, "  %s: %s -> %s", c.Field, from, to)
		}
	}
}

func (p Plan) details() (details []specdiff.Change) {
	for _, change := range p.Changes {
		details = append(details, change.Details()...)
	}
	return details
}

// printListChange shows a long list by the entries that go and come, and reports whether it could.
func printListChange(w io.Writer, c specdiff.Change) bool {
	var from, to []json.RawMessage
	if len(c.From)+len(c.To) < 80 || json.Unmarshal([]byte(cmp.Or(string(c.From), "[]")), &from) != nil ||
		json.Unmarshal([]byte(cmp.Or(string(c.To), "[]")), &to) != nil {
		return false
	}
	terminal.Line(w, "  %s:", c.Field)
	if printMissing(w, "-", from, to)+printMissing(w, "+", to, from) == 0 {
		terminal.Line(w, "    the same entries in another order")
	}
	return true
}

func printMissing(w io.Writer, mark string, entries, others []json.RawMessage) (count int) {
	kept := make(map[string]bool, len(others))
	for _, entry := range others {
		kept[string(entry)] = true
	}
	var missing []string
	for _, entry := range entries {
		if !kept[string(entry)] {
			missing = append(missing, mark+" "+shorten(string(entry), valueWidth))
		}
	}
	terminal.Lines(w, "    ", missing)
	return len(missing)
}

func (p Plan) printObjects(w io.Writer) {
	if p.Objects == nil {
		return
	}
	var rows [][]string
	for _, group := range []struct {
		verb  string
		names []string
	}{{"create", p.Objects.Created}, {"change", p.Objects.Changed}, {"delete", p.Objects.Deleted}} {
		for _, name := range group.names {
			rows = append(rows, []string{"  " + group.verb, name})
		}
	}
	if len(rows) > 0 {
		terminal.Line(w, "Objects:")
		terminal.Table(w, rows)
	}
	if len(p.Objects.Restarted) == 0 {
		// A live change has named its restarts, which are no rollout.
		if p.Live == nil {
			terminal.Line(w, "Pods restarted by a rollout: none")
		}
		return
	}
	terminal.Line(w, "Pods restarted by a rollout:")
	for _, name := range p.Objects.Restarted {
		terminal.Line(w, "  %s", name)
	}
}
