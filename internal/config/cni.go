package config

import (
	"encoding/json"
	"fmt"
	"net"
	"slices"
	"strings"

	operv1 "github.com/openshift/api/operator/v1"
)

// CNIConfig returns spec.config of the network's NetworkAttachmentDefinition.
// It fails only on faults that Judge never excuses.
func CNIConfig(network operv1.AdditionalNetworkDefinition) (string, error) {
	network = *network.DeepCopy()
	var r report
	field := fmt.Sprintf("%s[%q]", additionalField, network.Name)
	canonicaliseNetwork(&r, field, &network)
	r.checkNetwork(field, network)
	r.excuse(r.excusable)
	if err := r.err(); err != nil {
		return "", err
	}
	if network.Type == operv1.NetworkTypeRaw {
		return strings.TrimRight(network.RawCNIConfig, "\r\n"), nil
	}
	macvlan := orEmpty(network.SimpleMacvlanConfig)
	text, err := json.Marshal(macvlanCNI{
		CNIVersion: "0.3.1",
		Type:       "macvlan",
		Master:     macvlan.Master,
		Mode:       strings.ToLower(string(macvlan.Mode)),
		MTU:        macvlan.MTU,
		IPAM:       macvlanIPAM(macvlan.IPAMConfig),
	})
	return string(text), err
}

type macvlanCNI struct {
	CNIVersion string  `json:"cniVersion"`
	Type       string  `json:"type"`
	Master     string  `json:"master,omitempty"`
	Mode       string  `json:"mode,omitempty"`
	MTU        uint32  `json:"mtu,omitempty"`
	IPAM       cniIPAM `json:"ipam"`
}

type cniIPAM struct {
	Type         string                `json:"type"`
	Routes       []cniRoute            `json:"routes,omitempty"`
	Addresses    []cniAddress          `json:"addresses,omitempty"`
	DNS          *operv1.StaticIPAMDNS `json:"dns,omitempty"`
	Capabilities []string              `json:"capabilities,omitempty"`
}

type cniRoute struct {
	Destination string `json:"dst"`
	Gateway     net.IP `json:"gw,omitempty"`
}

type cniAddress struct {
	Address string `json:"address"`
	Gateway net.IP `json:"gateway,omitempty"`
}

func macvlanIPAM(ipam *operv1.IPAMConfig) cniIPAM {
	if usesDHCP(ipam) {
		return cniIPAM{Type: "dhcp"}
	}
	static := orEmpty(ipam.StaticIPAMConfig)
	out := cniIPAM{Type: "static", DNS: static.DNS}
	for _, route := range static.Routes {
		out.Routes = append(out.Routes, cniRoute{parseCIDR(route.Destination).Masked().String(), net.ParseIP(route.Gateway)})
	}
	for _, address := range static.Addresses {
		out.Addresses = append(out.Addresses, cniAddress{address.Address, net.ParseIP(address.Gateway)})
	}
	if len(out.Addresses) == 0 {
		out.Capabilities = []string{"ips"} // each pod brings its own address
	}
	return out
}

func usesDHCP(ipam *operv1.IPAMConfig) bool {
	return ipam == nil || strings.EqualFold(string(ipam.Type), string(operv1.IPAMTypeDHCP))
}

// IPAMDaemons reports whether the additional networks need the DHCP daemon and
// the whereabouts reconciler.
func IPAMDaemons(spec *operv1.NetworkSpec) (dhcp, whereabouts bool) {
	spec = Defaulted(spec, nil, Cluster{})
	if *spec.DisableMultiNetwork {
		return false, false
	}
	for _, network := range spec.AdditionalNetworks {
		switch network.Type {
		case operv1.NetworkTypeRaw:
			ipam := rawIPAMType(network.RawCNIConfig)
			dhcp, whereabouts = dhcp || ipam == "dhcp", whereabouts || ipam == "whereabouts"
		case operv1.NetworkTypeSimpleMacvlan:
			dhcp = dhcp || usesDHCP(orEmpty(network.SimpleMacvlanConfig).IPAMConfig)
		}
	}
	return dhcp, whereabouts
}

// rawIPAMType reads the first plugin that has an ipam block, else the top
// level. It returns "" for JSON of any other shape.
func rawIPAMType(raw string) string {
	type plugin struct {
		IPAM *struct {
			Type string `json:"type"`
		} `json:"ipam"`
	}
	var config struct {
		plugin
		Plugins []plugin `json:"plugins"`
	}
	if json.Unmarshal([]byte(raw), &config) != nil {
		return ""
	}
	if i := slices.IndexFunc(config.Plugins, func(p plugin) bool { return p.IPAM != nil }); i >= 0 {
		return config.Plugins[i].IPAM.Type
	}
	return orEmpty(config.IPAM).Type
}
