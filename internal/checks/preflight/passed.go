package preflight

import "github.com/cnoctl/cnoctl/migrations"

// Passed says in words which checks bear on a plan and found nothing, not even a warning.
// Reboots is as it was in the Scope of the facts.
func Passed(f Facts, plan migrations.Plan, reboots bool) (passed []string) {
	does, sawAll := doingsOf(plan), len(f.Forbidden) == 0
	for _, check := range []struct {
		made  bool
		judge func(Facts) []Finding
		shows string
	}{
		{true, operator, "the network operator and its release have nothing against the plan"},
		{reboots || f.Live.made(), upgrade, "no cluster upgrade is under way"},
		{reboots, machines, "no pool or node stands in the way of a round of reboots"},
		{reboots && sawAll, budgets, "no disruption budget would hold a drain up"},
		{f.Live.made() && !reboots, machines, "no pool is degraded, or paused by someone else"},
		{f.Live.made(), unreachableNodes, "every Linux node is Ready, and none has a DPU or a smart NIC"},
		{f.Live.made(), outOfReach, "no guest, other OVN network or Windows node is out of a live change's reach"},
		{does.needsIPsec(), ipsecHosts, "every host can take the IPsec packages"},
		{does.convertsStack(), infrastructure, "the API's addresses suit the new address families"},
		{len(plan.Edit) > 0, gitOps, "no other tool is known to manage the fields that change"},
	} {
		if check.made && len(check.judge(f)) == 0 {
			passed = append(passed, check.shows)
		}
	}
	return passed
}
