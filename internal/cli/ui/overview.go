package ui

import (
	"fmt"
	"strings"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/terminal"
)

// headRows open a status. Only an overview has a verdict.
func headRows(st *control.Status) [][]string {
	if st.Verdict == "" {
		return clusterRows(st.Cluster)
	}
	verdict := []string{"Status:", fmt.Sprintf("%s (%s)", verdictWord(st.Verdict), st.VerdictReason)}
	return append([][]string{verdict}, clusterRows(st.Cluster)...)
}

func verdictWord(verdict control.Verdict) string {
	switch {
	case verdict.NeedsPerson():
		return terminal.Bad(string(verdict))
	case verdict == control.VerdictHealthy:
		return terminal.Good(string(verdict))
	}
	return terminal.Attention(string(verdict))
}

// detailRows are the facts that only an overview has.
func detailRows(st *control.Status) (rows [][]string) {
	if st.Verdict == "" {
		return nil
	}
	n := st.Network
	if n.GatewayMode != "" {
		rows = append(rows, []string{"Gateway:", n.GatewayMode + " mode"})
	}
	rows = append(rows, labelled("Ranges:", rangeLines(n))...)
	rows = append(rows, labelled("Subnets:", subnetLines(n))...)
	rows = append(rows, []string{"Multus:", additionalNetworks(st)})
	return append(rows, labelled("Pods:", podLines(st.Pods))...)
}

// labelled puts a label before the first of some lines.
func labelled(label string, lines []string) (rows [][]string) {
	for _, line := range lines {
		rows, label = append(rows, []string{label, line}), ""
	}
	return rows
}

func rangeLines(n control.Network) (lines []string) {
	var pods []string
	for _, entry := range n.ClusterNetwork {
		if entry.HostPrefix == 0 {
			pods = append(pods, entry.CIDR)
		} else {
			pods = append(pods, fmt.Sprintf("%s (a /%d for each node)", entry.CIDR, entry.HostPrefix))
		}
	}
	if len(pods) > 0 {
		lines = append(lines, "pods "+terminal.Names(pods))
	}
	if len(n.ServiceNetwork) > 0 {
		lines = append(lines, "services "+terminal.Names(n.ServiceNetwork))
	}
	return lines
}

func subnetLines(n control.Network) (lines []string) {
	for _, subnets := range n.NodeSubnets {
		lines = append(lines, fmt.Sprintf("%d of %d %s node subnets free", subnets.Free, subnets.Total, subnets.Family))
	}
	return lines
}

func additionalNetworks(st *control.Status) string {
	networks := st.Network.AdditionalNetworks
	switch {
	case len(networks) > 0:
		return names.Counted("additional network", networks)
	case len(st.Unread) > 0:
		return "no additional networks found"
	}
	return "no additional networks"
}

// podLines gives the total, and then the workloads that fall short.
func podLines(pods *control.Pods) []string {
	if pods == nil {
		return nil
	}
	var short []string
	for _, w := range pods.Workloads {
		if w.Ready < w.Desired {
			short = append(short, fmt.Sprintf("%s/%s %d/%d", w.Namespace, w.Name, w.Ready, w.Desired))
		}
	}
	return append([]string{fmt.Sprintf("%d/%d network pods ready", pods.Ready, pods.Desired)}, terminal.Few(short)...)
}

// degradedPoolRows leaves out the faults that the workflow's causes have told.
func degradedPoolRows(st *control.Status) (rows [][]string) {
	for _, fault := range st.DegradedPools {
		if !causeTells(st.Workflow, fault.Message) {
			rows = append(rows, []string{"Degraded:", fault.Message}, []string{"Next:", fault.Next})
		}
	}
	return rows
}

func causeTells(wf *control.Workflow, message string) bool {
	if wf == nil {
		return false
	}
	for _, cause := range wf.Causes {
		if strings.Contains(cause.Message, message) {
			return true
		}
	}
	return false
}

func unreadRows(st *control.Status) (rows [][]string) {
	for _, unread := range st.Unread {
		rows = append(rows, []string{"Not read:", unread.What + ": " + unread.Error})
	}
	return rows
}
