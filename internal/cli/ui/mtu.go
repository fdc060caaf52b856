package ui

import (
	"io"
	"slices"
	"strconv"

	"github.com/cnoctl/cnoctl/internal/checks/mtucheck"
)

// PrintMTUs writes a row for each set of nodes with the same figures, then the findings and the verdict.
func PrintMTUs(w io.Writer, report mtucheck.Report) {
	var groups nodeGroups
	for _, node := range report.Nodes {
		groups.add(node.Name, slices.Concat(figuresOf(node.Host), figuresOf(node.Pod)))
	}
	groups.print(w, "HOST MTU", "ROUTE", "PATH", "POD MTU", "ROUTE", "PATH")
	printVerdict(w, "MTU", len(report.Nodes), report.Findings, report.Coverage)
}

func figuresOf(e *mtucheck.Endpoint) []string {
	if e == nil {
		return []string{"?", "?", "?"}
	}
	path := "-"
	if len(e.Paths) > 0 {
		path = strconv.Itoa(e.Widest())
	}
	return []string{strconv.Itoa(e.MTU), strconv.Itoa(e.RouteMTU), path}
}
