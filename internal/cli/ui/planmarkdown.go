package ui

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/cnoctl/cnoctl/internal/config/networkchange"
	"github.com/cnoctl/cnoctl/internal/terminal"
	"github.com/cnoctl/cnoctl/internal/terminal/markdown"
	"github.com/cnoctl/cnoctl/internal/workflow/schedule"
)

// Markdown writes the plan as a document for its approvers.
func (p Plan) Markdown(w io.Writer) {
	d := markdown.New(w)
	d.Heading(1, "Network change: %s", cmp.Or(string(p.Kind), "none"))
	rows := append(factsOf(p.Cluster, p.Ticket), []string{"Plan", terminal.Count(len(p.Steps), "step") + ", " + p.reboots(0)})
	if p.forecast != nil {
		rows = append(rows, []string{"Reboots take", p.duration()}, []string{"Finishes", p.finish()})
	}
	rows = append(rows, p.liveRows()...)
	if p.HostMTU.Value != 0 {
		rows = append(rows, []string{"Host MTU", p.HostMTU.String()})
	}
	d.Table(rows)
	if len(p.Steps)+len(p.Changes) == 0 {
		d.Paragraph("There is nothing to do.")
		return
	}
	p.writeChanges(d, 2)
	p.writeWarnings(d, 2)
	p.writeWorkloads(d)
	p.writePools(d)
	for i := range p.Steps {
		p.writeStep(d, i)
	}
	if p.Briefing != nil && len(p.Briefing.Passed) > 0 {
		d.Heading(2, "Checks passed")
		d.List(p.Briefing.Passed)
	}
}

// factsOf starts the table at the head of a document.
func factsOf(cluster *networkchange.Cluster, ticket string) [][]string {
	cluster = cmp.Or(cluster, &networkchange.Cluster{})
	rows := [][]string{{"Item", "Value"}}
	for _, row := range [][]string{
		{"Cluster", cluster.Name}, {"API", cluster.API}, {"Release", cluster.Release}, {"Cluster ID", cluster.ID}, {"Ticket", ticket},
	} {
		if row[1] != "" {
			rows = append(rows, row)
		}
	}
	return rows
}

func (p Plan) clock(t time.Time) string {
	return schedule.InZone(p.schedule, t).Format("Mon 2 Jan 2006 15:04 MST")
}

func (p Plan) finish() string {
	return p.clock(p.forecast.End) + ", if it starts now and nothing waits for a person"
}

func (p Plan) writeChanges(d *markdown.Document, level int) {
	if len(p.Changes) == 0 {
		return
	}
	d.Heading(level, "What changes")
	rows := [][]string{{"Field", "From", "To"}}
	for _, change := range p.details() {
		rows = append(rows, []string{change.Field, cmp.Or(string(change.From), "unset"), cmp.Or(string(change.To), "unset")})
	}
	d.Table(rows)
}

func (p Plan) writeWarnings(d *markdown.Document, level int) {
	var warnings []string
	for _, fault := range p.Forced {
		warnings = append(warnings, "forced although unsafe: "+fault.String())
	}
	notes, planned := splitWarnings(p.Warnings)
	if warnings = append(warnings, planned...); len(warnings) > 0 {
		d.Heading(level, "Warnings")
		d.List(warnings)
	}
	if len(notes) > 0 {
		d.Heading(level, "Notes")
		d.List(notes)
	}
}

func (p Plan) writeWorkloads(d *markdown.Document) {
	var notices []string
	if p.Briefing != nil {
		notices = append(notices, p.Briefing.Workloads...)
	}
	if p.Objects != nil && len(p.Objects.Restarted) > 0 {
		notices = append(notices, "These restart: "+strings.Join(p.Objects.Restarted, ", ")+".")
	}
	if len(notices) > 0 {
		d.Heading(2, "What workloads notice")
		d.List(notices)
	}
}

func (p Plan) writePools(d *markdown.Document) {
	if len(p.Pools) == 0 {
		return
	}
	d.Heading(2, "Pools and schedule")
	rows := [][]string{{"Pool", "Nodes", "At a time"}}
	for _, pool := range p.Pools {
		rows = append(rows, []string{pool.Name, strconv.Itoa(pool.Nodes), strconv.Itoa(pool.AtOnce)})
	}
	d.Table(rows)
	var rules []string
	for _, row := range scheduleRows(p.Schedule) {
		rules = append(rules, strings.Join(row, " "))
	}
	if len(rules) == 0 {
		rules = []string{"All pools start together, at any time of day."}
	}
	if p.Schedule != nil {
		rules = append(rules, p.Schedule.Notes...)
	}
	d.List(rules)
	if p.forecast == nil {
		return
	}
	rows = [][]string{{"Round", "Pool", "First node starts", "Last node is back"}}
	for i, round := range p.forecast.Rounds {
		for _, span := range round {
			rows = append(rows, []string{strconv.Itoa(i + 1), span.Pool, p.clock(span.Start), p.clock(span.End)})
		}
	}
	d.Table(rows)
}

func (p Plan) writeStep(d *markdown.Document, i int) {
	d.Heading(2, "Step %d: %s", i+1, p.Steps[i].Summary)
	facts := p.stepFacts(i)
	if p.Briefing == nil {
		d.List(facts)
		return
	}
	if i > 0 && p.Briefing.PauseAfterStep {
		facts = append(facts, "It starts only once a person has run cnoctl resume.")
	}
	d.List(append(facts, "Going back: "+p.Briefing.Steps[i].GoingBack+"."))
	d.Paragraph("By hand, without the checks, the proofs and the schedule, this step would be:")
	d.Code("sh", strings.Join(p.Briefing.Steps[i].Commands, "\n"))
}

func (p Plan) stepFacts(i int) (facts []string) {
	step := p.Steps[i]
	switch {
	case step.ManualReboot:
		facts = append(facts, "You reboot every node by hand.")
	case step.Reboots && p.wayBack:
		facts = append(facts, "The nodes that had taken the change reboot.")
	case step.Reboots:
		facts = append(facts, "Every node reboots.")
	default:
		facts = append(facts, "No node reboots.")
	}
	facts = append(facts, liveFacts(step.Actions)...)
	if p.passesNoReturn(i) {
		facts = append(facts, "This is the point of no return: once it has begun, abort cannot undo it.")
	}
	if step.Confirm != "" {
		facts = append(facts, "First the workflow waits for you to "+step.Confirm+".")
	}
	if len(step.MachineConfigs) > 0 {
		facts = append(facts, "MachineConfigs written or removed: "+strings.Join(step.MachineConfigs, ", ")+".")
	}
	for _, proof := range step.Proofs {
		switch {
		case proof.Skipped:
			facts = append(facts, fmt.Sprintf("Proof %s is skipped, so nothing shows that %s.", proof.Name, proof.Shows))
		case proof.After:
			facts = append(facts, fmt.Sprintf("Proof %s, at its end: %s.", proof.Name, proof.Shows))
		default:
			facts = append(facts, fmt.Sprintf("Proof %s, before it starts: %s.", proof.Name, proof.Shows))
		}
	}
	return facts
}
