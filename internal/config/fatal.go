package config

import (
	"fmt"
	"slices"

	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/api/equality"
)

// NewlyFatal lists what the stock operator accepts in a spec, and so Judge does too, but what is
// known to break a network. A fault that already stands in applied, which may be nil, is left out.
func NewlyFatal(spec, applied *operv1.NetworkSpec, c Cluster) (faults []Fault) {
	var standing []finding
	if applied != nil {
		applied = Defaulted(applied, nil, c)
		standing = validate(applied, nil, c).fatal
	}
	v := validate(spec, applied, c)
	for _, found := range v.fatal {
		if !slices.ContainsFunc(standing, func(old finding) bool { return old.id == found.id }) {
			faults = append(faults, found.Fault)
		}
	}
	for _, added := range NewRanges(v.spec, orEmpty(applied)) {
		if reserved := added.reservedFor(); reserved != "" {
			faults = append(faults, Fault{added.Field, fmt.Sprintf("%s overlaps %s; choose another range", added.Prefix, reserved)})
		}
	}
	migration := MTUMigration(v.spec)
	newMigration := migration != nil && !equality.Semantic.DeepEqual(migration, MTUMigration(applied))
	if newMigration && ThirdParty(v.spec) {
		faults = append(faults, Fault{migrationField, fmt.Sprintf(
			"would reboot every node, and cannot change the MTU of %s; remove it, and follow that plugin's own procedure",
			v.spec.DefaultNetwork.Type)})
	}
	return faults
}

// warnOfFatal is for a fault with which an operand does not start, or does not do its job.
func (r *report) warnOfFatal(id identity, field, format string, args ...any) {
	r.warn(field, format, args...)
	r.fatal = append(r.fatal, finding{Fault{field, fmt.Sprintf(format, args...)}, id})
}
