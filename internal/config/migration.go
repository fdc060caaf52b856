package config

import (
	"fmt"

	operv1 "github.com/openshift/api/operator/v1"
)

const typeMigrationField = "spec.migration.networkType"

func migrationType(spec *operv1.NetworkSpec) operv1.NetworkType {
	return operv1.NetworkType(orEmpty(orEmpty(spec).Migration).NetworkType)
}

// Migrating reports whether a spec holds a migration of the MTU or of the network type.
func Migrating(spec *operv1.NetworkSpec) bool {
	return MTUMigration(spec) != nil || migrationType(spec) != ""
}

// networkMigration returns migration.mtu.network, for reading. It is never nil.
func networkMigration(spec *operv1.NetworkSpec) *operv1.MTUMigrationValues {
	return orEmpty(orEmpty(MTUMigration(spec)).Network)
}

func (v *validation) checkMigration() {
	migration := orEmpty(v.spec.Migration)
	// After the switch of plugin, both fields stand until the last step removes them.
	if !isSDN(v.spec) && !isSDN(v.applied) {
		if migration.NetworkType != "" {
			v.refuseIfNew(identity{rule: "type migration", value: migration.NetworkType}, typeMigrationField,
				"is %q, but only a cluster on OpenShiftSDN can migrate to another plugin; remove it", migration.NetworkType)
		}
		if migration.Features != nil {
			v.refuseIfNew(identity{rule: "feature migration", value: fmt.Sprint(*migration.Features)}, "spec.migration.features",
				"is set, but only a migration from OpenShiftSDN converts features; remove it")
		}
	}
	// With an applied spec, a broken MTU migration is unsafe and not invalid.
	if v.applied == nil {
		v.checkMTUMigration(v.spec)
	}
}

// checkMTUMigration holds the rules of migration.mtu that need no applied spec.
func (r *report) checkMTUMigration(spec *operv1.NetworkSpec) {
	migration := MTUMigration(spec)
	if migration == nil || ThirdParty(spec) {
		return
	}
	network, machine := migration.Network, migration.Machine
	var networkOK, machineOK bool
	if network == nil {
		r.refuse(migrationField+".network", "is missing; give the present pod MTU as from and the new one as to")
	} else {
		if network.From == nil {
			r.refuse(migrationField+".network.from", "is missing; give the present pod MTU")
		}
		networkOK = r.checkMigrationTarget(spec, migrationField+".network.to", network.To, "pod")
	}
	if machine == nil {
		r.refuse(migrationField+".machine", "is missing; give the host MTU as to, even if it does not change")
	} else {
		machineOK = r.checkMigrationTarget(spec, migrationField+".machine.to", machine.To, "host")
	}
	if overhead := Overhead(spec); networkOK && machineOK && *machine.To < *network.To+overhead {
		r.refuse(migrationField+".machine.to",
			"%d leaves no room for a pod MTU of %d and %d of overhead; use %d or more, or lower network.to to %d",
			*machine.To, *network.To, overhead, *network.To+overhead, *machine.To-overhead)
	}
}

func (r *report) checkMigrationTarget(spec *operv1.NetworkSpec, field string, to *uint32, whose string) bool {
	switch lo, hi := MTURange(spec); {
	case to == nil:
		r.refuse(field, "is missing; give the new %s MTU", whose)
	case *to < lo || *to > hi:
		r.refuse(field, "%d is out of range; use %s", *to, mtuRangeText(spec))
	default:
		return true
	}
	return false
}

// LiveMigration reports whether a spec holds the stock operator's own live migration between plugins.
// Its spec.migration.mtu belongs to that operator, and is no MTU migration to finish or undo.
func LiveMigration(spec *operv1.NetworkSpec) bool {
	return orEmpty(orEmpty(spec).Migration).Mode == operv1.LiveNetworkMigrationMode
}
