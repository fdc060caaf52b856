package support

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/cnoctl/cnoctl/internal/testutil/golden"
)

// evidence says how far a cell of the matrix has been run.
type evidence string

const (
	againstStock evidence = "real"
	againstModel evidence = "model"
	notRun       evidence = "not run"
)

// row is a command, an example of what it asks for, and the minor versions on which it has been run.
type row struct {
	command     string
	example     request
	real, model []uint
}

func rows() []row {
	realReleases, modelReleases := []uint{14, 16, 18, 20, 22}, []uint{14, 16, 18, 22}
	return []row{
		{"migrate mtu", request{to: ovn(`"mtu":1354`)}, realReleases, modelReleases},
		{"ipsec enable, disable", request{to: ovn(`"ipsecConfig":{"mode":"Full"}`)}, realReleases, modelReleases},
		{"force-reset", request{to: ovn(`"genevePort":6082`), force: true}, realReleases, modelReleases},
		{"migrate gateway", request{to: ovn(`"gatewayConfig":{"routingViaHost":true}`)}, realReleases, modelReleases},
		{"migrate subnets --join, --transit", request{to: ovn(`"ipv4":{"internalJoinSubnet":"100.70.0.0/16"}`)}, nil, []uint{13, 22}},
		{"migrate subnets --masquerade", request{to: ovn(`"gatewayConfig":{"ipv4":{"internalMasqueradeSubnet":"169.254.0.0/17"}}`)}, nil, []uint{22}},
		{"migrate cluster-network", request{to: expanded}, nil, []uint{22}},
		{"migrate dual-stack", request{to: dualStack}, nil, []uint{22}},
		{"migrate single-stack", request{from: dualStack}, nil, []uint{22}},
		{"migrate ovn-kubernetes", request{from: onSDN}, []uint{14, 16}, []uint{14, 16}},
	}
}

// verdict asks the planner and the table, as a command does.
func (r row) verdict(t *testing.T, cluster Cluster) string {
	plan, err := r.example.plan(t, cluster)
	if err != nil || Check(plan, cluster) != nil {
		return "no"
	}
	return "yes"
}

func (r row) evidenceOn(minor uint) evidence {
	switch {
	case slices.Contains(r.real, minor):
		return againstStock
	case slices.Contains(r.model, minor):
		return againstModel
	}
	return notRun
}

func writeTable(page *strings.Builder, header []string, cellsOf func(row) []string) {
	fmt.Fprintf(page, "| Command | %s |\n|---|%s\n", strings.Join(header, " | "), strings.Repeat("---|", len(header)))
	for _, r := range rows() {
		fmt.Fprintf(page, "| `%s` | %s |\n", r.command, strings.Join(cellsOf(r), " | "))
	}
}

func writeReleases(t *testing.T, page *strings.Builder) {
	var header []string
	for _, minor := range before(newest + 1) {
		header = append(header, fmt.Sprintf("4.%d", minor))
	}
	page.WriteString("## By release\n\n")
	writeTable(page, header, func(r row) (cells []string) {
		for _, minor := range before(newest + 1) {
			cluster := Cluster{Release: fmt.Sprintf("4.%d.0", minor), Platform: configv1.NonePlatformType}
			cells = append(cells, fmt.Sprintf("%s, %s", r.verdict(t, cluster), r.evidenceOn(minor)))
		}
		return cells
	})
	page.WriteString("\nThese are the reasons for a no.\n\n| Command | Where | Why |\n|---|---|---|\n")
	for _, change := range changes() {
		for _, l := range change.limits {
			fmt.Fprintf(page, "| `%s` | %s | It %s. |\n", change.name, l.where(), l.why)
		}
	}
}

func (l limit) where() string {
	var where string
	switch {
	case l.hosted:
		return "A hosted cluster"
	case l.from != 0:
		where = fmt.Sprintf("4.%d and later", l.from)
	case len(l.releases) == 1:
		where = fmt.Sprintf("4.%d", l.releases[0])
	default:
		where = fmt.Sprintf("4.%d to 4.%d", slices.Min(l.releases), slices.Max(l.releases))
	}
	if l.platform != "" {
		where += " on " + string(l.platform)
	}
	return where
}

func TestGeneratedSupportMatrix(t *testing.T) {
	var page strings.Builder
	writeReleases(t, &page)
	writeKinds(t, &page)
	golden.Section(t, "../../../docs/reference/support.md", page.String())
}
