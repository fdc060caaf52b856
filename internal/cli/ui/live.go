package ui

import (
	"fmt"
	"io"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/terminal"
	"github.com/cnoctl/cnoctl/migrations"
)

// liveRows gives the size of a plan's live change, or says that it could have one.
func (p Plan) liveRows() (rows [][]string) {
	if p.IfLive != nil {
		reboots := "no reboot"
		if p.IfLive.RebootsPerNode > 0 {
			reboots = terminal.Count(p.IfLive.RebootsPerNode, "reboot") + " per node"
		}
		return [][]string{{"Hint", "--live would take " + reboots + ", in a way that OpenShift does not document"}}
	}
	pace := p.Live
	if pace == nil {
		return nil
	}
	wholeMinutes := (pace.Seconds + 59) / 60
	takes := "about " + seconds(60*wholeMinutes)
	if pace.RestartsPerNode > 0 {
		rows = [][]string{{"Restarts", fmt.Sprintf("%s, %s per node (%s, %d at a time)",
			names.OVNNode, terminal.Times(pace.RestartsPerNode), terminal.Count(pace.Nodes, "node"), pace.AtOnce)}}
		takes += fmt.Sprintf(" at %s a restart, and the Machine Config Operator may add 30m", control.RestartTime)
	}
	return append(rows, []string{"Live steps take", takes})
}

func (p Plan) printLive(w io.Writer) {
	for _, row := range p.liveRows() {
		terminal.Line(w, "%s: %s", row[0], row[1])
	}
}

// liveFacts tell approvers what a step of a live change does, and when it is over.
func liveFacts(actions []migrations.ActionKind) (facts []string) {
	for _, action := range actions {
		switch action {
		case migrations.SetPods:
			facts = append(facts, "It ends only once a fresh check of every node finds every pod as it should be.")
		case migrations.RestartPlugin:
			facts = append(facts, names.OVNNode+" restarts in batches, each proven ready before the next.")
		case migrations.HoldPools:
			facts = append(facts, "Every pool is kept paused.")
		case migrations.ReleasePools:
			facts = append(facts, "If another MachineConfig has arrived meanwhile, it waits for cnoctl resume, since that one may reboot nodes.")
		}
	}
	return facts
}

// heldPoolLines has no bars, which would count nodes towards a config that none is to boot.
func heldPoolLines(pools []mco.PoolProgress) (lines []string) {
	for _, pool := range pools {
		line := pool.Name + ", " + terminal.Count(pool.Total, "node")
		if doing := activity(pool); doing != "" {
			line += ", " + doing
		}
		lines = append(lines, line)
	}
	return lines
}
