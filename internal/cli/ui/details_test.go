package ui

import (
	"encoding/json"
	"strings"
	"testing"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config/specdiff"
	rt "github.com/cnoctl/cnoctl/internal/workflow/store/storetest"
)

func TestAChangeDeepInALongValueIsShownByNameAndField(t *testing.T) {
	padding := strings.Repeat("x", 2*valueWidth)
	network := func(name, rest string) operv1.AdditionalNetworkDefinition {
		return operv1.AdditionalNetworkDefinition{Name: name, Type: "Raw", RawCNIConfig: `{"a":"` + padding + `",` + rest + `}`}
	}
	type networks = []operv1.AdditionalNetworkDefinition
	kept, old := network("kept", `"b":1`), network("storage", `"plugins":[{"ipam":{"range":"192.0.2.0/25"}}]`)
	for want, after := range map[string]networks{
		`spec.additionalNetworks[storage].rawCNIConfig.plugins[0].ipam.range: "192.0.2.0/25" -> "192.0.2.0/24"`: {
			network("storage", `"plugins": [ {"ipam": {"range": "192.0.2.0/24"}} ]`), kept,
		},
		`spec.additionalNetworks[kept].rawCNIConfig.c: unset -> true`: {network("kept", `"b":1,"c":true`), old},
		`xx\",\"b\": 1}"`:                      {network("kept", `"b": 1`), old},
		`spec.additionalNetworks[storage]: {"`: {kept},
		"the same entries in another order":    {old, kept},
	} {
		changes, err := specdiff.Changes(&operv1.NetworkSpec{AdditionalNetworks: networks{kept, old}}, &operv1.NetworkSpec{AdditionalNetworks: after})
		rt.Must(t, err)
		var out strings.Builder
		Plan{Changes: changes}.printChanges(&out)
		if !strings.Contains(out.String(), want) || strings.Count(out.String(), "spec.additionalNetworks") != 1 {
			t.Errorf("want only %s in:\n%s", want, &out)
		}
	}
}

func TestADocumentShowsTheSameDetails(t *testing.T) {
	var out strings.Builder
	Plan{Changes: []specdiff.Change{{
		Field: "list", From: json.RawMessage(`[{"name":"a","mtu":1500,"same":1}]`), To: json.RawMessage(`[{"name":"a","mtu":9000,"same":1}]`),
	}}}.Markdown(&out)
	if !strings.Contains(out.String(), ".mtu | 1500 | 9000 |") || strings.Contains(out.String(), "same") {
		t.Error(&out)
	}
}
