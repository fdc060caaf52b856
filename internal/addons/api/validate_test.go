package api_test

import (
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/cnoctl/cnoctl/internal/addons/api"
)

func TestValidateNamesEveryFaultyField(t *testing.T) {
	const start, end, sign = "spec.kubeMacPool.rangeStart", "spec.kubeMacPool.rangeEnd", "spec.selfSignConfiguration."
	for text, want := range map[string][]string{
		"{multus: {}, multusDynamicNetworks: {}, kubeMacPool: {}, imagePullPolicy: Never}": nil,
		"{multusDynamicNetworks: {}, imagePullPolicy: always}":                             {"spec.imagePullPolicy", "spec.multusDynamicNetworks"},

		"kubeMacPool: {rangeStart: '02:00:00:00:00:ff', rangeEnd: '02:00:00:00:01:00'}": nil,
		"kubeMacPool: {rangeStart: '02:00:00:00:01:00', rangeEnd: '02:00:00:00:00:ff'}": {end},
		"kubeMacPool: {rangeStart: '02:00:00:00:00:00', rangeEnd: '02:00:00:00:00:00'}": {end},
		"kubeMacPool: {rangeStart: '02:00:00:00:00:00', rangeEnd: 'FD:FF:FF:FF:FF:FF'}": {end},
		"kubeMacPool: {rangeStart: '02:00:00:00:00:00:00:00'}":                          {start, end},
		"kubeMacPool: {rangeStart: '03:00:00:00:00:00', rangeEnd: '04:00:00:00:00:00'}": {start},

		"placementConfiguration: {infra: {nodeSelector: {'a b': c}}, workloads: {nodeSelector: {a/b: ''}}}": {"spec.placementConfiguration.infra.nodeSelector"},
		"placementConfiguration: {infra: {tolerations: [{key: " + strings.Repeat("k", 64<<10) + "}]}}":      {"spec"},

		"tlsSecurityProfile: {type: Old}":                                    nil,
		"tlsSecurityProfile: {type: old}":                                    {"spec.tlsSecurityProfile.type"},
		"tlsSecurityProfile: {type: Custom}":                                 {"spec.tlsSecurityProfile.custom"},
		"tlsSecurityProfile: {type: Custom, custom: {minTLSVersion: '1.2'}}": {"spec.tlsSecurityProfile.custom.minTLSVersion"},

		"selfSignConfiguration: {caRotateInterval: 48h, caOverlapInterval: 48h, certRotateInterval: 24h, certOverlapInterval: 12h}": nil,
		"selfSignConfiguration: {caRotateInterval: 1h, caOverlapInterval: 2h, certRotateInterval: 3h, certOverlapInterval: 4h}": {
			sign + "caOverlapInterval", sign + "certRotateInterval", sign + "certOverlapInterval"},
		"selfSignConfiguration: {caRotateInterval: 0s, caOverlapInterval: 2h, certRotateInterval: 1d}": {
			sign + "caRotateInterval", sign + "certRotateInterval", sign + "certOverlapInterval"},
	} {
		var spec api.Spec
		if err := yaml.UnmarshalStrict([]byte(text), &spec); err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, fault := range api.Validate(&spec) {
			got = append(got, fault.Field)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%.200s: got %q, want %q", text, got, want)
		}
	}
}
