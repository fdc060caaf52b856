package support

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// kind is a column of the table of kinds of cluster. What the table of releases and the planner do not
// decide is decided by the preflight or by the cluster's webhooks, and is listed here by command.
type kind struct {
	name    string
	cluster Cluster
	differs map[string]string
	// modelled lists the commands that a test runs on a model of this kind; nil is all of them.
	modelled []string
}

func kinds() []kind {
	const mtu, ipsec, dual, leave = "migrate mtu", "ipsec enable, disable", "migrate dual-stack", "migrate ovn-kubernetes"
	const neverTogether = "does not arise"
	return []kind{
		{name: "Single node"},
		{name: "Compact"},
		{name: "Arbiter", differs: map[string]string{ipsec: "with a MachineConfig of yours", leave: neverTogether}},
		{name: "Two nodes with fencing", differs: map[string]string{leave: neverTogether}},
		{name: "Hosted", cluster: Cluster{Hosted: true}, modelled: []string{mtu, dual, "migrate gateway", "migrate cluster-network"}},
		{
			name: "Managed", modelled: []string{mtu, ipsec},
			differs: map[string]string{mtu: "no", leave: "no", ipsec: "if the MTU has room"},
		},
		{name: "Windows workers", differs: map[string]string{mtu: "Linux only", ipsec: "Linux only", dual: "Linux only", leave: neverTogether}},
		{name: "RHEL workers", differs: map[string]string{ipsec: "disable only"}},
	}
}

func (k kind) cell(t *testing.T, r row) string {
	verdict, differs := k.differs[r.command]
	if !differs {
		verdict = r.verdict(t, k.cluster)
	}
	untested := verdict == "does not arise" || slices.Contains([]string{"migrate single-stack", "migrate subnets --masquerade"}, r.command)
	if untested || k.modelled != nil && !slices.Contains(k.modelled, r.command) {
		return fmt.Sprintf("%s, %s", verdict, notRun)
	}
	return fmt.Sprintf("%s, %s", verdict, againstModel)
}

func writeKinds(t *testing.T, page *strings.Builder) {
	var header []string
	for _, k := range kinds() {
		header = append(header, k.name)
	}
	page.WriteString("\n## By kind of cluster\n\n")
	writeTable(page, header, func(r row) (cells []string) {
		for _, k := range kinds() {
			cells = append(cells, k.cell(t, r))
		}
		return cells
	})
}
