package config_test

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"pgregory.net/rapid"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/configtest"
)

func TestDefaultingAndNormalizingAreIdempotent(t *testing.T) {
	configtest.Check(t, func(t *rapid.T) {
		spec := configtest.Spec().Draw(t, "spec")
		defaulted := config.Defaulted(spec, nil, hosts1500())
		if again := config.Defaulted(defaulted, nil, config.Cluster{HostMTU: 9000}); !reflect.DeepEqual(defaulted, again) {
			t.Fatalf("defaulting again gave %+v", again)
		}
		normal := config.Normalized(defaulted)
		if again := config.Normalized(normal); !reflect.DeepEqual(normal, again) {
			t.Fatalf("normalizing again gave %+v", again)
		}
	})
}

func TestASpecIsASafeChangeFromEachOfItsOwnForms(t *testing.T) {
	configtest.Check(t, func(t *rapid.T) {
		spec := configtest.Spec().Draw(t, "spec")
		defaulted := config.Defaulted(spec, nil, hosts1500())
		for _, applied := range []*operv1.NetworkSpec{nil, defaulted, config.AsApplied(defaulted), config.Normalized(defaulted)} {
			got := config.Judge(spec, applied, hosts1500())
			if got.Verdict != config.OK || !config.Equivalent(got.Spec, defaulted) || config.UnsafeChanges(applied, defaulted, hosts1500()) != nil {
				t.Fatalf("from %+v: %+v", applied, got)
			}
		}
	})
}

func TestEveryValidSpecHasItsProxyAndCNIConfig(t *testing.T) {
	configtest.Check(t, func(t *rapid.T) {
		spec := configtest.Spec().Draw(t, "spec")
		if _, err := config.KubeProxyConfiguration(spec); err != nil {
			t.Fatal(err)
		}
		for _, network := range spec.AdditionalNetworks {
			if text, err := config.CNIConfig(network); err != nil || !json.Valid([]byte(text)) {
				t.Fatalf("%q: %v", text, err)
			}
		}
	})
}

// scramble sets random fields, at any depth, to values that are often wrong.
func scramble(t *rapid.T, v reflect.Value) {
	if v.Kind() != reflect.Struct && v.Kind() != reflect.Pointer && !rapid.Bool().Draw(t, "change") {
		return
	}
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			scramble(t, v.Field(i))
		}
	case reflect.Pointer:
		if rapid.IntRange(0, 3).Draw(t, "nil") == 3 {
			v.SetZero()
			return
		}
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		scramble(t, v.Elem())
	case reflect.Slice:
		v.Set(reflect.Append(v, reflect.Zero(v.Type().Elem())).Slice(0, rapid.IntRange(0, v.Len()+1).Draw(t, "length")))
		for i := range v.Len() {
			scramble(t, v.Index(i))
		}
	case reflect.String:
		v.SetString(rapid.SampledFrom([]string{"", "ovnkubernetes", "OpenShiftSDN", "raw", "static", "10.0.0.0", "0.0.0.0/0", "::/0",
			"10.0.0.1/32", "::ffff:1.2.3.4/120", "::ffff:1.2.3.4/64", "null", "a\n\x1b[2J"}).Draw(t, "text"))
	case reflect.Uint32:
		v.SetUint(rapid.SampledFrom([]uint64{0, 1, 24, 126, 1400, 65536, 1<<32 - 1}).Draw(t, "number"))
	}
}

func TestBrokenSpecsAreNeverMutatedAndGivePrintableFaults(t *testing.T) {
	configtest.Check(t, func(t *rapid.T) {
		spec, applied := configtest.Spec().Draw(t, "spec"), configtest.Spec().Draw(t, "applied")
		scramble(t, reflect.ValueOf(&spec).Elem())
		scramble(t, reflect.ValueOf(&applied).Elem())
		specBefore, appliedBefore := spec.DeepCopy(), applied.DeepCopy()

		result := config.Judge(spec, applied, config.Cluster{HostMTU: rapid.SampledFrom([]uint32{0, 1, 1500}).Draw(t, "hostMTU")})
		for _, fault := range slices.Concat(result.Errors, result.Warnings, config.UnsafeChanges(applied, spec, hosts1500())) {
			if !strings.HasPrefix(fault.Field, "spec.") || strings.ContainsFunc(fault.String(), unicode.IsControl) || strings.Contains(fault.Message, "%!") {
				t.Fatalf("garbled fault %q", fault)
			}
		}
		config.Equivalent(spec, applied)
		config.ClusterStatus(spec, configv1.NetworkStatus{})
		config.IPAMDaemons(spec)
		if !reflect.DeepEqual(spec, specBefore) || !reflect.DeepEqual(applied, appliedBefore) {
			t.Fatal("an argument changed")
		}
	})
}

func TestOverlapsMatchAComparisonOfEveryPair(t *testing.T) {
	configtest.Check(t, func(t *rapid.T) {
		spec := &configv1.NetworkSpec{NetworkType: "Calico", ServiceNetwork: []string{"172.30.0.0/16"}}
		var earlier []netip.Prefix
		var want, got []string
		for i := range rapid.IntRange(1, 12).Draw(t, "pools") {
			pool := netip.PrefixFrom(netip.AddrFrom4([4]byte{10, 0, 0, rapid.Byte().Draw(t, "octet")}), rapid.IntRange(24, 30).Draw(t, "mask"))
			if slices.ContainsFunc(earlier, pool.Overlaps) {
				want = append(want, fmt.Sprintf("spec.clusterNetwork[%d].cidr", i))
			}
			earlier = append(earlier, pool)
			spec.ClusterNetwork = append(spec.ClusterNetwork, configv1.ClusterNetworkEntry{CIDR: pool.String()})
		}
		for _, fault := range config.CheckClusterConfig(spec, config.Cluster{}) {
			got = append(got, fault.Field)
		}
		if !slices.Equal(want, got) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
