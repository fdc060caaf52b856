package nodetask

import (
	"cmp"
	"slices"

	"github.com/cnoctl/cnoctl/internal/names"
)

// Severity says whether a finding fails a check.
type Severity string

// The two severities.
const (
	Blocker Severity = "blocker"
	Warning Severity = "warning"
)

// The causes that every check shares.
const (
	NoAnswer     = names.CauseNoAnswer     // a node was not measured
	WindowsNodes = names.CauseWindowsNodes // the scripts need Linux
)

// Finding is a fault, and the nodes that have it. Its JSON form is promised.
type Finding struct {
	Severity Severity `json:"severity"`
	// Cause is one CamelCase word from a fixed set.
	Cause string `json:"cause"`
	// Message begins with the nodes.
	Message string `json:"message"`
	// Next says what to do.
	Next  string   `json:"next"`
	Nodes []string `json:"nodes"`
}

func (f Finding) String() string { return f.Message + "; next: " + f.Next }

// Blockers returns the findings that fail a check.
func Blockers(findings []Finding) []Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f Finding) bool { return f.Severity != Blocker })
}

// Findings collects faults, and merges the nodes that have the same one. The zero value is ready for use.
type Findings struct {
	list []Finding
	// firstSilence stands for all the nodes that did not answer.
	firstSilence string
}

// Add records a fault. The message does not name the nodes.
func (f *Findings) Add(severity Severity, cause, message, next string, nodes ...string) {
	i := slices.IndexFunc(f.list, func(old Finding) bool {
		return old.Severity == severity && old.Cause == cause && old.Message == message && old.Next == next
	})
	if i < 0 {
		i, f.list = len(f.list), append(f.list, Finding{Severity: severity, Cause: cause, Message: message, Next: next})
	}
	for _, node := range nodes {
		if !slices.Contains(f.list[i].Nodes, node) {
			f.list[i].Nodes = append(f.list[i].Nodes, node)
		}
	}
}

// AddSilent records a node that was not measured.
func (f *Findings) AddSilent(node, reason string) {
	f.firstSilence = cmp.Or(f.firstSilence, "not measured; on "+node+", "+reason)
	f.Add(Blocker, NoAnswer, f.firstSilence, "mend it and check again; for a slow node, raise the check's --node-timeout", node)
}

// AddWindows records the Windows nodes, if there are any.
func (f *Findings) AddWindows(coverage Coverage, next string) {
	if len(coverage.Windows) > 0 {
		f.Add(Warning, WindowsNodes, "not measured, since the probe needs Linux", next, coverage.Windows...)
	}
}

// List returns the findings, blockers first. It is never nil.
func (f *Findings) List() []Finding {
	list := append([]Finding{}, f.list...)
	for i, finding := range list {
		list[i].Message = names.Counted("node", finding.Nodes) + ": " + finding.Message
	}
	slices.SortStableFunc(list, func(a, b Finding) int { return cmp.Compare(a.Severity, b.Severity) })
	return list
}

// AddAsWarnings records another collection's findings, none of them as a blocker.
func (f *Findings) AddAsWarnings(other *Findings) {
	for _, finding := range other.list {
		f.Add(Warning, finding.Cause, finding.Message, finding.Next, finding.Nodes...)
	}
}
