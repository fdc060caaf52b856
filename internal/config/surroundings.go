package config

import (
	"fmt"
	"net/netip"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
)

// These rules are about what a spec collides with outside itself: the hosts, the platform and Kubernetes.

// CheckMachineNetworks returns a fault for each of the hosts' ranges that overlaps an earlier one, or a range of the spec.
func CheckMachineNetworks(machines []Range, spec *operv1.NetworkSpec) (faults []Fault) {
	taken := rangesOf(spec)
	all := slices.Concat(taken, machines)
	ranges := make([]addressRange, len(all))
	for i, each := range all {
		ranges[i].prefix = each.Prefix
	}
	for i, j := range earlierOverlaps(ranges) {
		if i < len(taken) || j < 0 {
			continue
		}
		other := fmt.Sprintf("%q (%s)", all[j].Prefix, all[j].Field)
		if role := all[j].role; role != "" {
			other = fmt.Sprintf("%s, the %s subnet (%s)", all[j].Prefix, role, all[j].Field)
		}
		faults = append(faults, Fault{all[i].Field, fmt.Sprintf("%q overlaps %s; choose ranges that share no address", all[i].Prefix, other)})
	}
	return faults
}

// metadataAddress is where the platform's machines ask for their settings and credentials. It is invalid if there is none.
func metadataAddress(platform configv1.PlatformType) netip.Addr {
	switch platform {
	case configv1.AWSPlatformType, configv1.AzurePlatformType, configv1.GCPPlatformType, configv1.OpenStackPlatformType,
		configv1.IBMCloudPlatformType:
		return netip.MustParseAddr("169.254.169.254")
	case configv1.AlibabaCloudPlatformType:
		return netip.MustParseAddr("100.100.100.200")
	}
	return netip.Addr{}
}

func (v *validation) warnOfCoveredMetadata() {
	address := metadataAddress(v.cluster.Platform)
	if !address.IsValid() {
		return
	}
	for _, each := range rangesOf(v.spec) {
		if each.Prefix.Contains(address) {
			v.warn(each.Field, "%s covers %s, the metadata service of %s, which the nodes would no longer reach; choose a range without it",
				each.Prefix, address, v.cluster.Platform)
		}
	}
}

const standardVXLANPort = 4789

func (v *validation) warnOfHybridPortOnVSphere(field string, port *uint32) {
	if v.cluster.Platform == configv1.VSpherePlatformType && (port == nil || *port == standardVXLANPort) {
		v.warn(field, "is the default, %d, on which vSphere can drop the Windows nodes' traffic between hosts; "+
			"choose another, such as 9898, since it cannot be changed later", standardVXLANPort)
	}
}

// warnOfLargeServiceNetworks applies the installer's limit, which is also that of kube-apiserver's older allocator.
func (v *validation) warnOfLargeServiceNetworks(p pools) {
	const mostHostBits, usualHostBits = 20, 16
	for _, service := range p.service {
		bits := service.prefix.Addr().BitLen()
		if service.prefix.IsValid() && bits-service.prefix.Bits() > mostHostBits {
			v.warn(service.field, "%q is larger than /%d, so the installer refuses it and kube-apiserver may not start; /%d is usual",
				service.text, bits-mostHostBits, bits-usualHostBits)
		}
	}
}
