package config

import (
	"fmt"

	operv1 "github.com/openshift/api/operator/v1"
)

func (v *validation) checkMTU() {
	if ThirdParty(v.spec) {
		return
	}
	field, mtu := MTUField(v.spec), PodMTU(v.spec)
	switch lo, hi := MTURange(v.spec); {
	case podMTU(v.spec) == nil:
		v.warn(field, "is unset and the host MTU is not known; it will be the host MTU less %d", Overhead(v.spec))
	case mtu < lo || mtu > hi:
		v.refuse(field, "%d%s is out of range; use %s", mtu, v.mtuOrigin(), mtuRangeText(v.spec))
	case MTUMigration(v.spec) == nil: // a migration names the hosts' MTU itself
		v.checkHostsHaveRoom(field, mtu)
	}
}

// mtuOrigin explains an MTU that the user did not write.
func (v *validation) mtuOrigin() string {
	switch {
	case podMTU(v.given) != nil:
		return ""
	case carriedMTU(v.spec, v.applied) != nil:
		return " (carried over from the current configuration)"
	}
	return fmt.Sprintf(" (the host MTU, %d, less %d)", v.cluster.HostMTU, Overhead(v.spec))
}

func mtuRangeText(spec *operv1.NetworkSpec) string {
	lo, hi := MTURange(spec)
	if lo == minMTUv6 {
		return fmt.Sprintf("%d to %d with IPv6", lo, hi)
	}
	return fmt.Sprintf("%d to %d", lo, hi)
}

func (v *validation) checkHostsHaveRoom(field string, mtu uint32) {
	host, overhead := v.cluster.HostMTU, Overhead(v.spec)
	encrypted := IPsecMode(v.spec) == operv1.IPsecModeFull
	need := fmt.Sprintf("%d needs hosts of %d or more", mtu, mtu+overhead)
	if encrypted && overhead > 0 {
		need += fmt.Sprintf(" (%d for Geneve and %d for IPsec)", geneveOverhead, IPsecOverhead)
	}
	const makeRoom = "`cnoctl ipsec enable` makes room first"
	turningOn := encrypted && IPsecMode(v.applied) != operv1.IPsecModeFull
	switch {
	case host == 0 && turningOn:
		v.warn(field, "%s, and the host MTU is not known; on a running cluster %s", need, makeRoom)
	case host == 0, mtu+overhead <= host:
	case overhead == 0:
		v.refuseIfNew(identity{rule: "no overlay", value: fmt.Sprint(mtu)}, field,
			"%d is above the host MTU; without an overlay use %d or less", mtu, host)
	case turningOn && v.applied != nil:
		v.warn(field, "%s, but they have %d; %s", need, host, makeRoom)
	default:
		v.warn(field, "%s, but they have %d; use %d or less", need, host, host-min(host, overhead))
	}
}
