package ui

import (
	"fmt"
	"io"
	"strings"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/config/networkchange"
	"github.com/cnoctl/cnoctl/internal/terminal"
	"github.com/cnoctl/cnoctl/internal/workflow/schedule"
)

// Pace takes from a proposal its pools, and how long their reboots take.
func (p *Plan) Pace(proposal *control.Proposal) {
	p.Pools, p.forecast, p.schedule = proposal.Pools, proposal.Forecast, proposal.Schedule
	if p.forecast != nil {
		p.RebootSeconds = int64(p.forecast.Working.Seconds())
	}
}

func (p Plan) printPace(w io.Writer) {
	if len(p.Pools) == 0 {
		return
	}
	var pools []string
	for _, pool := range p.Pools {
		pools = append(pools, fmt.Sprintf("%s has %s, %d at a time", pool.Name, terminal.Count(pool.Nodes, "node"), pool.AtOnce))
	}
	terminal.Line(w, "Pools: %s", strings.Join(pools, "; "))
	// A schedule says more, in lines of its own.
	if p.Schedule == nil && p.RebootSeconds > 0 {
		terminal.Line(w, "Reboots take: %s", p.duration())
	}
}

func (p Plan) duration() string {
	basis := map[string]string{
		schedule.Stated:      "as stated",
		schedule.LastRollout: "as in this cluster's last rollout",
	}[p.schedule.NodeTimeFrom]
	if basis == "" {
		basis = "a default; give your own with --node-time"
	}
	return fmt.Sprintf("about %s, at %s a node (%s)", seconds(p.RebootSeconds), schedule.Length(schedule.NodeTime(p.schedule)), basis)
}

// clusterRows names a cluster; nil gives none.
func clusterRows(cluster *networkchange.Cluster) [][]string {
	if cluster == nil {
		return nil
	}
	return [][]string{{"Cluster:", cluster.String()}}
}
