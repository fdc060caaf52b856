package config

import (
	"encoding/json"
	"errors"
	"net"
	"slices"
	"strings"
	"unicode"

	operv1 "github.com/openshift/api/operator/v1"
	k8svalidation "k8s.io/apimachinery/pkg/util/validation"
)

const additionalField = "spec.additionalNetworks"

func (v *validation) checkAdditionalNetworks() {
	networks := v.spec.AdditionalNetworks
	if *v.spec.DisableMultiNetwork && len(networks) > 0 {
		v.refuse(additionalField,
			"lists %q, but spec.disableMultiNetwork is true; empty the list, or turn Multus on", networks[0].Name)
	}
	firstUse := make(map[string]int, len(networks))
	for i, network := range networks {
		field := indexed(additionalField, i)
		v.checkNetworkName(field, network)
		if j, used := firstUse[network.Name]; used {
			v.schema(field+".name", "%q is also the name of entry %d; names must differ, even across namespaces", network.Name, j)
		} else if network.Name != "" {
			firstUse[network.Name] = i
		}
		v.checkNetwork(field, network)
	}
}

func (r *report) checkNetworkName(field string, network operv1.AdditionalNetworkDefinition) {
	if network.Name == "" {
		r.refuse(field+".name", "is empty; give the name of the NetworkAttachmentDefinition")
	} else if len(k8svalidation.IsDNS1123Subdomain(network.Name)) > 0 {
		r.refuseIfNew(identity{"network name", network.Name, network.Namespace}, field+".name",
			"%q is not a legal name; use at most 253 lower-case letters, digits, '-' and '.', "+
				"with a letter or digit at each end", network.Name)
	}
	if network.Namespace != "" && len(k8svalidation.IsDNS1123Label(network.Namespace)) > 0 {
		r.refuseIfNew(identity{"network namespace", network.Name, network.Namespace}, field+".namespace",
			"%q is not a legal namespace; "+
				"use at most 63 lower-case letters, digits and '-', with a letter or digit at each end", network.Namespace)
	}
}

// checkNetwork holds the rules for what goes into the CNI configuration.
func (r *report) checkNetwork(field string, network operv1.AdditionalNetworkDefinition) {
	switch network.Type {
	case operv1.NetworkTypeRaw:
		r.checkRaw(field+".rawCNIConfig", network.Name, network.RawCNIConfig)
	case operv1.NetworkTypeSimpleMacvlan:
		r.checkMacvlan(field+".simpleMacvlanConfig", network.Name, orEmpty(network.SimpleMacvlanConfig))
	default:
		r.refuse(field+".type", "%q is not a type of additional network; use Raw or SimpleMacvlan", network.Type)
	}
}

func (r *report) checkRaw(field, name, raw string) {
	const want = `give a JSON object such as {"cniVersion": "0.3.1", "type": "bridge"}`
	var object map[string]json.RawMessage
	var syntax *json.SyntaxError
	var wrongType *json.UnmarshalTypeError
	switch err := json.Unmarshal([]byte(raw), &object); {
	case strings.TrimSpace(raw) == "":
		r.refuse(field, "is empty in network %q; %s", name, want)
	case errors.As(err, &syntax):
		line := 1 + strings.Count(raw[:max(syntax.Offset-1, 0)], "\n")
		r.refuse(field, "is not JSON in network %q: %v, on its line %d; %s", name, err, line, want)
	case errors.As(err, &wrongType):
		r.refuse(field, "is a JSON %s in network %q; %s", wrongType.Value, name, want)
	case object == nil:
		r.refuseIfNew(identity{rule: "null CNI config", value: name}, field, "is null in network %q; %s", name, want)
	case !namesItsPlugins(raw):
		r.warn(field, `has no "type" in network %q, so Multus cannot attach a pod to it; name the plugin, or each one under "plugins"`, name)
	}
}

func namesItsPlugins(raw string) bool {
	type plugin struct {
		Type string `json:"type"`
	}
	var config struct {
		plugin
		Plugins []plugin `json:"plugins"`
	}
	if json.Unmarshal([]byte(raw), &config) != nil {
		return false
	}
	return config.Type != "" || len(config.Plugins) > 0 && !slices.Contains(config.Plugins, plugin{})
}

func (r *report) checkMacvlan(field, name string, macvlan *operv1.SimpleMacvlanConfig) {
	const notAnInterface = "%q is not the name of an interface; give one such as ens4"
	if strings.Contains(macvlan.Master, `"`) {
		r.refuseIfNew(identity{"macvlan master", name, macvlan.Master}, field+".master", notAnInterface, macvlan.Master)
	} else if strings.ContainsAny(macvlan.Master, `/\'`) || strings.ContainsFunc(macvlan.Master, unicode.IsSpace) {
		r.warn(field+".master", notAnInterface, macvlan.Master)
	}
	if macvlan.Mode != "" && !slices.Contains(macvlanModes(), macvlan.Mode) {
		r.refuse(field+".mode", "%q is not a macvlan mode; use Bridge, Private, VEPA or Passthru", macvlan.Mode)
	}
	switch ipam := macvlan.IPAMConfig; {
	case ipam == nil, ipam.Type == operv1.IPAMTypeDHCP:
	case ipam.Type == operv1.IPAMTypeStatic:
		r.checkStaticIPAM(field+".ipamConfig.staticIPAMConfig", orEmpty(ipam.StaticIPAMConfig))
	default:
		r.refuse(field+".ipamConfig.type", "%q is not a type of IPAM; use DHCP or Static", ipam.Type)
	}
}

func (r *report) checkStaticIPAM(field string, static *operv1.StaticIPAMConfig) {
	check := func(entry, key, cidr, gateway string) {
		if !isCIDR(cidr) {
			r.refuse(entry+key, "%q is not a CIDR; give an address and a mask length, such as 192.0.2.10/24", cidr)
		}
		if gateway != "" && net.ParseIP(gateway) == nil {
			r.refuse(entry+".gateway", "%q is not an IP address, such as 192.0.2.1", gateway)
		}
	}
	for i, address := range static.Addresses {
		check(indexed(field+".addresses", i), ".address", address.Address, address.Gateway)
	}
	for i, route := range static.Routes {
		check(indexed(field+".routes", i), ".destination", route.Destination, route.Gateway)
	}
}
