package config

import (
	"cmp"
	"fmt"

	operv1 "github.com/openshift/api/operator/v1"
)

// DeletedNetworks names, as namespace/name, the additional networks of applied that spec lacks. Either may be nil.
func DeletedNetworks(spec, applied *operv1.NetworkSpec) (names []string) {
	nameOf := func(network operv1.AdditionalNetworkDefinition) string {
		return cmp.Or(network.Namespace, "default") + "/" + network.Name
	}
	kept := map[string]bool{}
	for _, network := range orEmpty(spec).AdditionalNetworks {
		kept[nameOf(network)] = true
	}
	for _, network := range orEmpty(applied).AdditionalNetworks {
		if !kept[nameOf(network)] {
			names = append(names, nameOf(network))
		}
	}
	return names
}

// NetworkDeletion is the warning for one of them.
func NetworkDeletion(name string) Fault {
	return Fault{additionalField, fmt.Sprintf(
		"no longer lists %q, so that network is deleted; a list replaces the whole list, so repeat the entry to keep it", name)}
}
