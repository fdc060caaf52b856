package config

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
	operv1 "github.com/openshift/api/operator/v1"
)

// Judge says whether spec is valid, and whether it is a safe change from
// applied, which is nil on a new cluster. It reports every fault of the worst
// kind it finds: an invalid spec is not compared with applied.
//
// What only the CRD would refuse is a warning. So is a fault that the stock
// operator accepts and that already stands, unchanged, in applied.
func Judge(spec, applied *operv1.NetworkSpec, c Cluster) Result {
	if applied != nil {
		applied = Defaulted(applied, nil, c)
	}
	v := validate(spec, applied, c)
	if applied != nil && len(v.excusable) > 0 {
		v.excuse(validate(applied, nil, c).excusable)
	}
	result := Result{Verdict: Invalid, Errors: v.refusals(), Warnings: append([]Fault{}, v.warnings...)}
	if len(result.Errors) > 0 {
		return result
	}
	change := compare(applied, v.spec, c)
	result.Verdict, result.Spec = OK, v.spec
	result.Errors = change.refusals()
	result.Warnings = append(result.Warnings, change.warnings...)
	if len(result.Errors) > 0 {
		result.Verdict = Unsafe
	}
	return result
}

// validation is one run of the rules over one spec.
type validation struct {
	report
	given   *operv1.NetworkSpec // before defaulting
	spec    *operv1.NetworkSpec // defaulted
	applied *operv1.NetworkSpec // defaulted, or nil
	cluster Cluster
}

func validate(spec, applied *operv1.NetworkSpec, c Cluster) *validation {
	v := &validation{given: orEmpty(spec), applied: applied, cluster: c}
	v.spec = v.given.DeepCopy()
	v.warnings = canonicalise(v.spec)
	fillDefaults(v.spec, applied, c)

	pools := v.checkPools(v.spec)
	switch {
	case isOVN(v.spec):
		v.checkOVN(pools)
	case isSDN(v.spec):
		v.checkSDN()
	case v.spec.DefaultNetwork.Type == "":
		v.warn(typeField, "is empty, so no plugin is deployed; name one, such as OVNKubernetes")
	default:
		v.warnOfMisspeltType()
	}
	v.warnOfLargeServiceNetworks(pools)
	v.warnOfCoveredMetadata()
	v.checkMTU()
	v.checkMigration()
	v.checkKubeProxy()
	v.checkAdditionalNetworks()
	v.checkSchema()
	return v
}

// report collects what the rules find, in the order they find it.
type report struct {
	errors    []finding
	warnings  []Fault
	excusable map[identity]bool
	// fatal repeats the warnings that no new change may bring in.
	fatal []finding
}

type finding struct {
	Fault
	id identity // zero unless the fault can be excused
}

// identity names a fault by its rule and values and not by its field, so that
// it is still the same fault after entries have moved in a list.
type identity struct{ rule, value, other string }

func (r *report) refuse(field, format string, args ...any) {
	r.errors = append(r.errors, finding{Fault: Fault{field, fmt.Sprintf(format, args...)}})
}

// refuseIfNew is for a fault that a running cluster may already live with,
// because the stock operator lets it through.
func (r *report) refuseIfNew(id identity, field, format string, args ...any) {
	r.errors = append(r.errors, finding{Fault{field, fmt.Sprintf(format, args...)}, id})
	if r.excusable == nil {
		r.excusable = map[identity]bool{}
	}
	r.excusable[id] = true
}

func (r *report) warn(field, format string, args ...any) {
	r.warnings = append(r.warnings, Fault{field, fmt.Sprintf(format, args...)})
}

// excuse turns the standing faults into warnings.
func (r *report) excuse(standing map[identity]bool) {
	var remaining []finding
	for _, f := range r.errors {
		if standing[f.id] {
			r.warn(f.Field, "%s (accepted only because it is already applied)", f.Message)
		} else {
			remaining = append(remaining, f)
		}
	}
	r.errors = remaining
}

// refusals is never nil, so that it is a list in JSON.
func (r *report) refusals() []Fault {
	faults := make([]Fault, len(r.errors))
	for i, f := range r.errors {
		faults[i] = f.Fault
	}
	return faults
}

func indexed(field string, i int) string { return fmt.Sprintf("%s[%d]", field, i) }

// Any name may be a vendor's, so a slip of the finger would install a cluster with no network.
func (v *validation) warnOfMisspeltType() {
	const slip, longest = 2, 32
	given := string(v.spec.DefaultNetwork.Type)
	for _, known := range []operv1.NetworkType{operv1.NetworkTypeOVNKubernetes, operv1.NetworkTypeOpenShiftSDN} {
		if len(given) < longest && levenshtein.ComputeDistance(strings.ToLower(given), strings.ToLower(string(known))) <= slip {
			v.warn(typeField, "%q counts as a third-party plugin, which is not deployed; did you mean %s?", given, known)
		}
	}
}
