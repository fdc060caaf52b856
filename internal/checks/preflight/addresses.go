package preflight

import (
	configv1 "github.com/openshift/api/config/v1"
)

// noteVirtualAddresses looks at the API's virtual addresses alone: the ingress always has as many, of the same families.
func (g *gatherer) noteVirtualAddresses() {
	switch addresses := virtualAddresses(g.view.Infrastructure.PlatformStatus); {
	case g.doings.addsFamily && len(addresses) == 1:
		g.OnlyVirtualAddress = addresses[0]
	case g.doings.dropsFamily && len(addresses) > 1:
		g.SpareVirtualAddress = addresses[1]
	}
}

// virtualAddresses are those that the nodes themselves serve the API on. User-provisioned clusters have none.
func virtualAddresses(platform *configv1.PlatformStatus) []string {
	switch {
	case platform == nil:
	case platform.BareMetal != nil:
		return platform.BareMetal.APIServerInternalIPs
	case platform.VSphere != nil:
		return platform.VSphere.APIServerInternalIPs
	}
	return nil
}

func infrastructure(f Facts) []Finding {
	const edit = " machineNetworks, apiServerInternalIPs and ingressIPs (OpenShift 4.16 or later), " +
		"which reboots every node once more: oc edit infrastructure cluster"
	switch {
	case f.OnlyVirtualAddress != "":
		return []Finding{{Warning, VirtualAddresses,
			"the API (" + f.OnlyVirtualAddress + ") and the ingress keep one address family",
			"afterwards, add the new family to" + edit}}
	case f.SpareVirtualAddress != "":
		return []Finding{{Warning, VirtualAddresses,
			"the API (" + f.SpareVirtualAddress + ") and the ingress keep their addresses of the family that goes",
			"remove that family from" + edit}}
	}
	return nil
}
