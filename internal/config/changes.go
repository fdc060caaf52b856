package config

import (
	"fmt"

	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/api/equality"
)

const (
	orForce = "or run `cnoctl force-reset` if the outage is acceptable"
	undo    = "undo the edit, " + orForce
	// The type and the pools are copied from the cluster config on every pass.
	undoInClusterConfig = "undo the edit in the cluster config (network.config.openshift.io/cluster), " +
		"which overwrites the operator config, " + orForce
)

// UnsafeChanges lists the differences between two defaulted specs that would
// break a running cluster. With no applied spec there are none.
func UnsafeChanges(applied, next *operv1.NetworkSpec, c Cluster) []Fault {
	change := compare(applied, next, c)
	if len(change.errors) == 0 {
		return nil
	}
	return change.refusals()
}

// comparison is one run of the rules of change.
type comparison struct {
	report
	applied, next *operv1.NetworkSpec
	cluster       Cluster
}

func compare(applied, next *operv1.NetworkSpec, cluster Cluster) *comparison {
	c := &comparison{applied: applied, next: orEmpty(next), cluster: cluster}
	if applied == nil {
		return c
	}
	c.comparePools()
	switch from, to := applied.DefaultNetwork.Type, c.next.DefaultNetwork.Type; {
	case from == to:
		c.compareMTU()
		c.compareOVN(ovnOf(applied), ovnOf(c.next))
		c.compareSDN(sdnOf(applied), sdnOf(c.next))
	case c.switchesPlugin():
		c.checkMTUMigration(c.next)
	case isSDN(applied) && isOVN(c.next):
		c.refuse(typeField,
			"cannot change from %q to %q until %s is set to it and applied; migrate that way, %s",
			from, to, typeMigrationField, undoInClusterConfig)
	default:
		c.refuse(typeField, "cannot change from %q to %q on a running cluster; %s", from, to, undoInClusterConfig)
	}
	immutable(c, "spec.disableMultiNetwork", applied.DisableMultiNetwork, c.next.DisableMultiNetwork)
	return c
}

// switchesPlugin reports whether next takes the type that applied migrates to.
func (c *comparison) switchesPlugin() bool {
	to := c.next.DefaultNetwork.Type
	return to != "" && to != c.applied.DefaultNetwork.Type && to == migrationType(c.applied) && (isSDN(c.applied) || isSDN(c.next))
}

func immutable[T comparable](c *comparison, field string, from, to *T) {
	if before, after := *orEmpty(from), *orEmpty(to); before != after {
		c.refuse(field, "cannot change from %v to %v on a running cluster; %s", before, after, undo)
	}
}

func (c *comparison) compareOVN(from, to *operv1.OVNKubernetesConfig) {
	immutable(c, ovnField+".genevePort", from.GenevePort, to.GenevePort)
	before, after := from.HybridOverlayConfig, to.HybridOverlayConfig
	if before != nil && after != nil && !equality.Semantic.DeepEqual(before, after) {
		c.refuse(hybridField, "cannot change from %s to %s while the overlay runs; remove the block and then add the new one, %s",
			describeHybrid(before), describeHybrid(after), undo)
	}
}

func describeHybrid(hybrid *operv1.HybridOverlayConfig) string {
	networks := describeEntries(hybrid.HybridClusterNetwork)
	if hybrid.HybridOverlayVXLANPort == nil {
		return networks + " with no port set"
	}
	return fmt.Sprintf("%s on port %d", networks, *hybrid.HybridOverlayVXLANPort)
}

func (c *comparison) compareSDN(from, to *operv1.OpenShiftSDNConfig) {
	if from.Mode != to.Mode {
		c.refuse(sdnField+".mode", "cannot change from %q to %q on a running cluster; %s", from.Mode, to.Mode, undo)
	}
	immutable(c, sdnField+".vxlanPort", from.VXLANPort, to.VXLANPort)
}

func (c *comparison) compareMTU() {
	if ThirdParty(c.next) {
		return
	}
	c.checkMTUMigration(c.next)
	field, current, wanted := MTUField(c.next), recordedMTU(c.applied), podMTU(c.next)
	switch {
	case current == nil:
		if wanted != nil || MTUMigration(c.next) != nil {
			c.warn(field, "cannot be checked for a change: the applied configuration has no MTU and the host MTU is not known")
		}
	case MTUMigration(c.next) != nil:
		from, started := networkMigration(c.next).From, networkMigration(c.applied).From
		if from != nil && *from != *current && (started == nil || *from != *started) {
			c.refuse(migrationField+".network.from", "%d is not the current MTU; use %d", *from, *current)
		}
	case wanted == nil || *wanted == *current:
	case MTUMigration(c.applied) != nil:
		c.refuse(field,
			"cannot end the migration on %d, because its target is %d; "+
				"set mtu to %d, and then run `cnoctl migrate mtu --to %d` if you want that",
			*wanted, *current, *current, *wanted)
	default:
		c.refuse(field,
			"cannot change from %d to %d without a migration; run `cnoctl migrate mtu --to %d`", *current, *wanted, *wanted)
	}
}
