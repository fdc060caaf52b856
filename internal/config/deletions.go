package config

import (
	"cmp"
	"fmt"
	"slices"

	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// AdditionalNetworks names, as namespace/name, the additional networks of a spec, which may be nil.
func AdditionalNetworks(spec *operv1.NetworkSpec) (names []string) {
	for _, network := range orEmpty(spec).AdditionalNetworks {
		names = append(names, cmp.Or(network.Namespace, "default")+"/"+network.Name)
	}
	return names
}

// DeletedNetworks names the additional networks of applied that spec lacks. Either may be nil.
func DeletedNetworks(spec, applied *operv1.NetworkSpec) []string {
	return slices.DeleteFunc(AdditionalNetworks(applied), sets.New(AdditionalNetworks(spec)...).Has)
}

// NetworkDeletion is the warning for one of them.
func NetworkDeletion(name string) Fault {
	return Fault{additionalField, fmt.Sprintf(
		"no longer lists %q, so that network is deleted; a list replaces the whole list, so repeat the entry to keep it", name)}
}
