package configfile

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
)

// Judge gives the offline verdict on the file. A whole operator config is judged
// as it stands, and anything else merged onto applied, which may be nil. The
// file's platform is used if c names none.
//
// Invalid outranks Incomplete, whose errors are the missing fields. Faults have
// the file's own paths and lines. A file with add-ons alone gives no Spec.
func (f *File) Judge(applied *operv1.NetworkSpec, c config.Cluster) config.Result {
	return f.JudgeAgainst(Applied{Network: applied}, c)
}

// JudgeAgainst is Judge where the applied add-ons may be known too.
func (f *File) JudgeAgainst(applied Applied, c config.Cluster) config.Result {
	c.Platform = cmp.Or(c.Platform, f.Platform)
	if applied.Network == nil {
		f = f.withInstallerDefaults()
	}
	f = f.Resolved(applied.Network, nil)
	rules := config.Result{Verdict: config.OK}
	if f.HasNetwork() {
		rules = f.judgeNetwork(applied.Network, c)
	}
	addons := f.judgeAddons(applied, cmp.Or(rules.Spec, applied.Network))
	result := config.Result{
		Verdict:  config.Invalid,
		Errors:   append([]config.Fault{}, slices.Concat(f.Faults, f.asideFaults(cmp.Or(rules.Spec, applied.Network), c))...),
		Warnings: append([]config.Fault{}, slices.Concat(f.Warnings, f.Locate(rules.Warnings), addons.Warnings)...),
	}
	if len(result.Errors) == 0 && addons.Verdict != config.Invalid {
		result.Verdict, result.Spec = rules.Verdict, rules.Spec
	}
	if result.Verdict == rules.Verdict {
		result.Errors = append(result.Errors, f.Locate(rules.Errors)...)
	}
	if result.Verdict == config.OK {
		result.Verdict = addons.Verdict
	}
	if result.Verdict == addons.Verdict {
		result.Errors = append(result.Errors, addons.Errors...)
	}
	return result
}

func (f *File) judgeNetwork(applied *operv1.NetworkSpec, c config.Cluster) config.Result {
	base := applied
	if f.Operator != nil && f.Operator.Whole {
		base = nil
	}
	spec, cluster, err := f.onto(base, nil)
	if err != nil {
		return config.Result{Verdict: config.Invalid, Errors: []config.Fault{{Message: err.Error()}}}
	}
	var missing []string
	if applied == nil {
		missing = f.shared().missing()
		f.adoptRunningMTU(spec, c)
	}
	result := judgePresent(spec, applied, c, missing)
	if f.Cluster != nil {
		addClusterFaults(&result, cluster, applied, c, missing)
	}
	if faults := f.machineFaults(spec); len(faults) > 0 {
		result.Invalidate(faults...)
	}
	if result.Spec != nil && len(missing) == 0 {
		result.Warnings = append(result.Warnings, consequences(result, applied, c)...)
	}
	if config.PodMTU(spec) == 0 && applied == nil && (f.Operator == nil || len(missing) > 0) {
		// That the MTU is unset says nothing of a file that cannot or need not set it.
		result.Warnings = without(result.Warnings, ovnField+".mtu", sdnField+".mtu")
	}
	if len(missing) > 0 && len(result.Errors) == 0 {
		result.Verdict, result.Spec = config.Incomplete, nil
		if f.Change != nil {
			result.Errors = []config.Fault{{Message: "a NetworkChange is judged against a configuration; give the applied one with --applied"}}
			return result
		}
		for _, field := range missing {
			result.Errors = append(result.Errors, config.Fault{
				Field: field, Message: "is missing; add it, or give the applied configuration to merge this file onto",
			})
		}
	}
	return result
}

// consequences are the further warnings for a valid spec: what apply would refuse, and what it would delete.
func consequences(result config.Result, applied *operv1.NetworkSpec, c config.Cluster) []config.Fault {
	warned := map[config.Fault]bool{}
	for _, warning := range result.Warnings {
		warned[warning] = true
	}
	faults := slices.DeleteFunc(config.NewlyFatal(result.Spec, applied, c), func(fault config.Fault) bool { return warned[fault] })
	for _, name := range config.DeletedNetworks(result.Spec, applied) {
		faults = append(faults, config.NetworkDeletion(name))
	}
	return faults
}

// adoptRunningMTU lets a dump's status stand in for an MTU that nothing else gives.
func (f *File) adoptRunningMTU(spec *operv1.NetworkSpec, c config.Cluster) {
	if lo, hi := config.MTURange(spec); c.HostMTU == 0 && config.PodMTU(spec) == 0 && f.RunningMTU >= lo && f.RunningMTU <= hi {
		config.SetPodMTU(spec, f.RunningMTU)
	}
}

// judgePresent judges the fields that are there. Without a type it takes the
// likely one under which they fare best.
func judgePresent(spec, applied *operv1.NetworkSpec, c config.Cluster, missing []string) config.Result {
	types := []operv1.NetworkType{spec.DefaultNetwork.Type}
	if slices.Contains(missing, typeField) {
		types = likelyTypes(spec)
	}
	var results []config.Result
	for _, each := range types {
		trial := *spec
		trial.DefaultNetwork.Type = each
		result := config.Judge(&trial, applied, c)
		result.Errors, result.Warnings = without(result.Errors, missing...), without(result.Warnings, missing...)
		results = append(results, result)
	}
	return slices.MinFunc(results, func(a, b config.Result) int { return len(a.Errors) - len(b.Errors) })
}

func likelyTypes(spec *operv1.NetworkSpec) []operv1.NetworkType {
	const ovn, sdn, thirdParty = operv1.NetworkTypeOVNKubernetes, operv1.NetworkTypeOpenShiftSDN, ""
	switch blocks, migration := spec.DefaultNetwork, spec.Migration; {
	case migration != nil && migration.NetworkType != "":
		return []operv1.NetworkType{sdn}
	case blocks.OVNKubernetesConfig != nil:
		return []operv1.NetworkType{ovn}
	case blocks.OpenShiftSDNConfig != nil:
		return []operv1.NetworkType{sdn}
	case migration != nil:
		return []operv1.NetworkType{ovn, sdn}
	}
	return []operv1.NetworkType{thirdParty, ovn, sdn}
}

var portRange = regexp.MustCompile(`^\d{1,5}-\d{1,5}$`)

// addClusterFaults adds what only the rules of the cluster config refuse.
func addClusterFaults(
	result *config.Result, cluster *configv1.NetworkSpec, applied *operv1.NetworkSpec, c config.Cluster, missing []string,
) {
	if config.DualStack(applied) {
		c.Platform = "" // it evidently runs there
	}
	if ports := cluster.ServiceNodePortRange; ports != "" && !portRange.MatchString(ports) {
		result.Warnings = append(result.Warnings, config.Fault{
			Field:   "spec.serviceNodePortRange",
			Message: fmt.Sprintf("%q is not a range such as 30000-32767, so the API server would refuse it", ports),
		})
	}
	result.Warnings = append(result.Warnings, config.CheckDiagnostics(cluster.NetworkDiagnostics)...)
	known := map[string]bool{}
	if result.Verdict == config.Invalid {
		for _, fault := range result.Errors {
			known[fault.Field] = true
		}
	}
	for _, fault := range config.CheckClusterConfig(cluster, c) {
		if fault.Field == networkTypeField {
			fault.Field = typeField
		}
		if known[fault.Field] || slices.Contains(missing, fault.Field) {
			continue
		}
		result.Invalidate(fault)
	}
}

func without(faults []config.Fault, fields ...string) []config.Fault {
	return slices.DeleteFunc(faults, func(fault config.Fault) bool { return slices.Contains(fields, fault.Field) })
}

// Locate restates faults of the operator config with the paths and the lines of the files.
func (f *File) Locate(faults []config.Fault) []config.Fault { return locateAll(faults, f.sourceOf) }

// sourceOf returns the document that gives a field, or that should.
func (f *File) sourceOf(field string) *source {
	if f.install != nil && strings.HasPrefix(field, "networking.") {
		return f.install.source
	}
	operator, cluster := cmp.Or(f.Operator, &Part{}), cmp.Or(f.Cluster, &Part{})
	for owned := range cluster.shared {
		if _, under := cutPath(field, owned); under {
			return sourceAmong(slices.Concat(cluster.sources, operator.sources), field)
		}
	}
	return sourceAmong(slices.Concat(operator.sources, cluster.sources), field)
}

func locateAll(faults []config.Fault, sourceOf func(field string) *source) (located []config.Fault) {
	for _, fault := range faults {
		if own, stands := sourceOf(fault.Field).locate(fault); stands {
			located = append(located, own)
		}
	}
	return located
}
