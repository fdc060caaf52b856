package config_test

import (
	"testing"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
)

func TestIPAMDaemonsFollowTheNetworks(t *testing.T) {
	for network, want := range map[string][2]bool{
		`type: SimpleMacvlan`: {true, false},
		`type: SimpleMacvlan, simpleMacvlanConfig: {ipamConfig: {type: static}}`:                             {false, false},
		`type: Raw, rawCNIConfig: '{"ipam":{"type":"dhcp"}}'`:                                                {true, false},
		`type: raw, rawCNIConfig: '{"ipam":{"type":"dhcp"},"plugins":[{},{"ipam":{"type":"whereabouts"}}]}'`: {false, true},
		`type: Raw, rawCNIConfig: '{"ipam":{"type":"whereabouts"},"plugins":[{}]}'`:                          {false, true},
		`type: Raw, rawCNIConfig: '{"plugins":[{"ipam":{}},{"ipam":{"type":"dhcp"}}]}'`:                      {false, false},
		`type: Raw, rawCNIConfig: '{"ipam":"dhcp"}'`:                                                         {false, false},
	} {
		dhcp, whereabouts := config.IPAMDaemons(specOf(t, "additionalNetworks: [{name: a, "+network+"}]"))
		if got := [2]bool{dhcp, whereabouts}; got != want {
			t.Errorf("%s: got %v, want %v", network, got, want)
		}
	}
}

func TestCNIConfigKeepsTextAndRefusesBrokenNetworks(t *testing.T) {
	for _, c := range []struct {
		network operv1.AdditionalNetworkDefinition
		want    string // "" for an error
	}{
		{operv1.AdditionalNetworkDefinition{Type: "Raw", RawCNIConfig: "\t{\"a\": \"$(b)\"}\n\n"}, "\t{\"a\": \"$(b)\"}"},
		{operv1.AdditionalNetworkDefinition{Type: "SimpleMacvlan", SimpleMacvlanConfig: &operv1.SimpleMacvlanConfig{Master: `a"b`}},
			`{"cniVersion":"0.3.1","type":"macvlan","master":"a\"b","ipam":{"type":"dhcp"}}`},
		{operv1.AdditionalNetworkDefinition{Type: "Raw", RawCNIConfig: "{"}, ""},
		{operv1.AdditionalNetworkDefinition{Type: "Vlan"}, ""},
	} {
		if got, err := config.CNIConfig(c.network); got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%+v: got %q and error %v, want %q", c.network, got, err, c.want)
		}
	}
}
