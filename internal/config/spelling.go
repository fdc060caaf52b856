package config

import (
	"strings"

	operv1 "github.com/openshift/api/operator/v1"
)

func pluginTypes() []operv1.NetworkType {
	return []operv1.NetworkType{operv1.NetworkTypeOVNKubernetes, operv1.NetworkTypeOpenShiftSDN}
}

func sdnModes() []operv1.SDNMode {
	return []operv1.SDNMode{operv1.SDNModeNetworkPolicy, operv1.SDNModeMultitenant, operv1.SDNModeSubnet}
}

func macvlanModes() []operv1.MacvlanMode {
	return []operv1.MacvlanMode{operv1.MacvlanModeBridge, operv1.MacvlanModePrivate, operv1.MacvlanModeVEPA, operv1.MacvlanModePassthru}
}

// canonicalise corrects the case of known names in place, with a warning for each.
func canonicalise(spec *operv1.NetworkSpec) []Fault {
	var r report
	respell(&r, typeField, &spec.DefaultNetwork.Type, pluginTypes()...)
	respell(&r, sdnField+".mode", &sdnOf(spec).Mode, sdnModes()...)
	respell(&r, typeMigrationField, &orEmpty(spec.Migration).NetworkType,
		string(operv1.NetworkTypeOVNKubernetes), string(operv1.NetworkTypeOpenShiftSDN))
	for i := range spec.AdditionalNetworks {
		canonicaliseNetwork(&r, indexed(additionalField, i), &spec.AdditionalNetworks[i])
	}
	return r.warnings
}

func canonicaliseNetwork(r *report, field string, network *operv1.AdditionalNetworkDefinition) {
	respell(r, field+".type", &network.Type, operv1.NetworkTypeRaw, operv1.NetworkTypeSimpleMacvlan)
	macvlan := network.SimpleMacvlanConfig
	if network.Type != operv1.NetworkTypeSimpleMacvlan || macvlan == nil {
		return
	}
	respell(r, field+".simpleMacvlanConfig.mode", &macvlan.Mode, macvlanModes()...)
	respell(r, field+".simpleMacvlanConfig.ipamConfig.type",
		&orEmpty(macvlan.IPAMConfig).Type, operv1.IPAMTypeDHCP, operv1.IPAMTypeStatic)
}

func respell[T ~string](r *report, field string, value *T, names ...T) {
	for _, name := range names {
		if *value != name && strings.EqualFold(string(*value), string(name)) {
			r.warn(field, "%q is respelt %s", *value, name)
			*value = name
		}
	}
}
