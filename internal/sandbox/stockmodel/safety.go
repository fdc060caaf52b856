package stockmodel

import (
	"net/netip"
	"reflect"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/utils/ptr"

	"github.com/cnoctl/cnoctl/internal/sandbox/release"
)

// unsafeChanges compares two specs that have their defaults.
func unsafeChanges(applied, next *operv1.NetworkSpec, facts *facts) (found faults) {
	if reflect.DeepEqual(applied, next) {
		return nil
	}
	pools := poolChangeFault(applied, next, facts.platform, facts.release)
	found.addIf(pools != "", "%s", pools)
	found = append(found, pluginChanges(applied, next, facts.release)...)
	found.addIf(!ptr.Equal(applied.DisableMultiNetwork, next.DisableMultiNetwork), "cannot change DisableMultiNetwork")
	return found
}

func pluginChanges(applied, next *operv1.NetworkSpec, r release.Release) (found faults) {
	was, now := applied.DefaultNetwork, next.DefaultNetwork
	target := ptr.Deref(applied.Migration, operv1.NetworkMigration{}).NetworkType
	if was.Type != now.Type && !r.Before(22) {
		return faults{"cannot change default network type"}
	}
	if was.Type != now.Type {
		found.addIf(applied.Migration == nil, "cannot change default network type when not doing migration")
		found.addIf(applied.Migration != nil && target != string(now.Type), "can only change default network type to the target migration network type")
		return found
	}
	if target != "" {
		found.addIf(next.Migration != nil && next.Migration.NetworkType != target, "cannot change migration network type after migration has started")
		return found
	}
	switch {
	case now.Type == ovnType:
		a, b := was.OVNKubernetesConfig, now.OVNKubernetesConfig
		found = mtuChanges(applied, next, "cannot change ovn-kubernetes MTU without migration")
		found.addIf(*a.GenevePort != *b.GenevePort, "cannot change ovn-kubernetes genevePort")
		found.addIf(a.HybridOverlayConfig != nil && b.HybridOverlayConfig != nil && !reflect.DeepEqual(a.HybridOverlayConfig, b.HybridOverlayConfig),
			"cannot edit a running hybrid overlay network")
	case isOwn(r, now.Type):
		a, b := was.OpenShiftSDNConfig, now.OpenShiftSDNConfig
		found.addIf(a.Mode != b.Mode, "cannot change openshift-sdn mode")
		found.addIf(*a.VXLANPort != *b.VXLANPort, "cannot change openshift-sdn vxlanPort")
		found = append(found, mtuChanges(applied, next, "cannot change openshift-sdn mtu without migration")...)
	}
	return found
}

func mtuChanges(applied, next *operv1.NetworkSpec, bareChange string) (found faults) {
	m := mtuMigration(next)
	if m == nil {
		found.addIf(*podMTU(applied) != *podMTU(next), "%s", bareChange)
		return found
	}
	if m.Network == nil || m.Machine == nil || m.Network.From == nil || m.Network.To == nil || m.Machine.To == nil {
		return faults{"invalid Migration.MTU, at least one of the required fields is missing"}
	}
	from, to, machine, least := *m.Network.From, *m.Network.To, *m.Machine.To, minMTU(next)
	old := mtuMigration(applied)
	continued := old != nil && old.Network != nil && ptr.Equal(old.Network.From, &from)
	found.addIf(!continued && from != *podMTU(applied),
		"invalid Migration.MTU.Network.From(%d) not equal to the currently applied MTU(%d)", from, *podMTU(applied))
	found.addIf(to < least || to > maxMTU, "invalid Migration.MTU.Network.To(%d), has to be in range: %d-%d", to, least, maxMTU)
	found.addIf(machine < least || machine > maxMTU, "invalid Migration.MTU.Machine.To(%d), has to be in range: %d-%d", machine, least, maxMTU)
	found.addIf(to+overhead(next) > machine, "invalid Migration.MTU.Machine.To(%d), has to be at least %d", machine, to+overhead(next))
	return found
}

func poolChangeFault(applied, next *operv1.NetworkSpec, platform configv1.PlatformType, r release.Release) string {
	sameServices := slices.Equal(applied.ServiceNetwork, next.ServiceNetwork)
	convertible := []configv1.PlatformType{configv1.BareMetalPlatformType, configv1.NonePlatformType, configv1.VSpherePlatformType}
	switch growth := len(next.ServiceNetwork) - len(applied.ServiceNetwork); {
	case applied.Migration != nil && !sameServices:
		return "cannot change ServiceNetwork during migration"
	case applied.Migration != nil, sameServices && slices.Equal(applied.ClusterNetwork, next.ClusterNetwork):
		// During a migration stock lets any change of the cluster network through.
		return ""
	case sameServices && r.Before(13):
		return "unsupported change to ClusterNetwork"
	case sameServices:
		return expansionFault(applied, next)
	case growth == 0:
		return "unsupported change to ServiceNetwork"
	case growth < 0:
		return conversionFault(next, applied)
	case r.Before(12) && !slices.Contains(dualStackPlatforms(r), platform):
		return "DualStack deployments are allowed only for the BareMetal Platform type or the None Platform type"
	case !slices.Contains(convertible, platform):
		return string(platform) + " does not allow conversion to dual-stack cluster"
	}
	return conversionFault(applied, next)
}

func conversionFault(single, dual *operv1.NetworkSpec) string {
	if len(single.ServiceNetwork) == 0 || single.ServiceNetwork[0] != dual.ServiceNetwork[0] {
		return "cannot change primary ServiceNetwork when migrating to/from dual-stack"
	}
	kept := min(len(single.ClusterNetwork), len(dual.ClusterNetwork))
	if !slices.Equal(single.ClusterNetwork[:kept], dual.ClusterNetwork[:kept]) {
		return "cannot change primary ClusterNetwork when migrating to/from dual-stack"
	}
	if hasFamily(clusterCIDRs(dual)[kept:], isIPv6(single.ServiceNetwork[0])) {
		return "cannot add additional ClusterNetwork values of original IP family when migrating to dual stack"
	}
	return ""
}

// expansionFault sorts both lists in place, and stock keeps that order.
func expansionFault(applied, next *operv1.NetworkSpec) string {
	if len(applied.ClusterNetwork) != len(next.ClusterNetwork) {
		return "adding/removing clusterNetwork entries of the same type is not supported"
	}
	if next.DefaultNetwork.Type != ovnType {
		return "network type is " + string(next.DefaultNetwork.Type) + ". changing clusterNetwork entries is only supported for OVNKubernetes"
	}
	byText := func(a, b operv1.ClusterNetworkEntry) int { return strings.Compare(a.CIDR, b.CIDR) }
	slices.SortStableFunc(applied.ClusterNetwork, byText)
	slices.SortStableFunc(next.ClusterNetwork, byText)
	for i, entry := range applied.ClusterNetwork {
		// The new list has been validated.
		now := netip.MustParsePrefix(next.ClusterNetwork[i].CIDR)
		switch was, err := netip.ParsePrefix(entry.CIDR); {
		case err != nil:
			return "error parsing CIDR from ClusterNetwork entry " + entry.CIDR
		case entry.HostPrefix != next.ClusterNetwork[i].HostPrefix:
			return "modifying a clusterNetwork's hostPrefix value is unsupported"
		case was.Addr() != now.Addr():
			return "modifying IP network value for clusterNetwork CIDR is unsupported"
		case was.Bits() < now.Bits():
			return "reducing IP range with a larger CIDR mask for clusterNetwork CIDR is unsupported"
		}
	}
	return ""
}
