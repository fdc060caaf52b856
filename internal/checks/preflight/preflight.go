// Package preflight says whether a cluster is fit for a change, and what to do if it is not.
//
// Gather reads the Facts that a Scope calls for. Judge is pure.
package preflight

import (
	"slices"

	"github.com/cnoctl/cnoctl/internal/names"
)

// Severity says whether a finding stops a change.
type Severity string

// The two severities.
const (
	Blocker Severity = "blocker"
	Warning Severity = "warning"
)

// The causes of a Finding, beside those of an mco.Block and those that a driver gives.
const (
	UpgradeUnderWay    = names.CauseUpgradeUnderWay    // the cluster is between two releases
	MissingPermission  = names.CauseMissingPermission  // the user could not carry a change through
	BudgetNeverAllows  = names.CauseBudgetNeverAllows  // a disruption budget is at zero with every pod healthy
	BudgetAtZero       = names.CauseBudgetAtZero       // a disruption budget is at zero just now
	SecondaryNetwork   = names.CauseSecondaryNetwork   // an MTU migration leaves an attachment as it is
	UserDefinedNetwork = names.CauseUserDefinedNetwork // a user-defined network has an MTU of its own
	WindowsNodes       = names.CauseWindowsNodes       // the MCO does not manage some nodes
	GitOpsOwner        = names.CauseGitOpsOwner        // another tool may write our edits back
	AdditionalNetwork  = names.CauseAdditionalNetwork  // an additional network's namespace does not exist
	HostMTUUnknown     = names.CauseHostMTUUnknown     // nothing shows the hosts' MTU
	HostMTUOld         = names.CauseHostMTUOld         // the reading is too old to justify an increase
	WorkflowUnderWay   = names.CauseWorkflowUnderWay   // one runs at a time
	MigrationUnderWay  = names.CauseMigrationUnderWay  // an MTU migration stands that no workflow is running
	OperatorDown       = names.CauseOperatorDown       // nothing moves until the operator is back
	IPsecUnavailable   = names.CauseIPsecUnavailable   // some hosts would not get the IPsec packages
	IPsecUnproven      = names.CauseIPsecUnproven      // some hosts may not run IPsec although their configs have it
	VirtualAddresses   = names.CauseVirtualAddresses   // the API and ingress addresses do not follow a stack conversion
	HostNetworkPolicy  = names.CauseHostNetworkPolicy  // NMState may hold the interface that br-ex will take
	RunnerOnPodNetwork = names.CauseRunnerOnPodNetwork // the in-cluster runner is cut off by the change
	LiveMigration      = names.CauseLiveMigration      // the stock operator is changing the plugin by itself
	UnknownRelease     = names.CauseUnknownRelease     // the cluster is newer than this program
	NotChecked         = names.CauseNotChecked         // an optional permission is missing
)

// Finding is one thing to know before a change. Its JSON form is promised.
type Finding struct {
	Severity Severity `json:"severity"`
	// Cause is one CamelCase word from a fixed set.
	Cause   string `json:"cause"`
	Message string `json:"message"`
	// Next says what to do.
	Next string `json:"next"`
}

func (f Finding) String() string { return f.Message + "; next: " + f.Next }

// Report is the outcome of a preflight. Its JSON form is promised.
type Report struct {
	// Ready is true if no finding is a blocker.
	Ready bool `json:"ready"`
	// Findings has the blockers first.
	Findings []Finding `json:"findings"`
}

// Of returns the findings of one severity.
func (r Report) Of(severity Severity) []Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return f.Severity != severity })
}

// Judge turns facts into findings.
func Judge(f Facts) Report {
	var all Report
	for _, check := range []func(Facts) []Finding{
		permissions, operator, upgrade, unknownRelease, machines, unreachableNodes, budgets, underWay, hostMTU,
		ranges, ipsecHosts, infrastructure, leavingSDN, secondaryNetworks, windowsNodes, outOfReach, gitOps, namespaces, notChecked,
	} {
		all.Findings = append(all.Findings, check(f)...)
	}
	blockers := all.Of(Blocker)
	return Report{Ready: len(blockers) == 0, Findings: append(append([]Finding{}, blockers...), all.Of(Warning)...)}
}
