package config_test

import (
	"bytes"
	"encoding/json"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	proxyv1alpha1 "k8s.io/kube-proxy/config/v1alpha1"

	"github.com/cnoctl/cnoctl/internal/config"
)

func readCases[T any](t *testing.T, path string) (cases []T) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(data) {
		cases = append(cases, decode[T](t, string(line)))
	}
	if len(cases) == 0 {
		t.Fatalf("%s has no cases", path)
	}
	return cases
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return value
}

func assertEqual(t *testing.T, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestVerdictsAgreeWithTheConformanceCases(t *testing.T) {
	type testCase struct {
		Name, Field              string
		Platform                 configv1.PlatformType
		HostMTU                  uint32
		Applied, Spec, Defaulted *operv1.NetworkSpec
		Verdict                  config.Verdict
	}
	for _, c := range readCases[testCase](t, "testdata/config.jsonl") {
		t.Run(c.Name, func(t *testing.T) {
			got := config.Judge(c.Spec, c.Applied, config.Cluster{Platform: c.Platform, HostMTU: c.HostMTU})
			if got.Verdict != c.Verdict {
				t.Fatalf("verdict %s, want %s: %v", got.Verdict, c.Verdict, got.Errors)
			}
			for _, fault := range got.Errors {
				if fault.Field != c.Field {
					t.Errorf("%v; want only field %s", fault, c.Field)
				}
			}
			if c.Verdict == config.OK {
				assertEqual(t, c.Defaulted, got.Spec)
			}
		})
	}
}

func TestRenderedConfigAgreesWithTheConformanceCases(t *testing.T) {
	type testCase struct {
		Name      string
		Spec      *operv1.NetworkSpec
		NAD       *struct{ Config any }
		KubeProxy *proxyv1alpha1.KubeProxyConfiguration
	}
	for _, c := range readCases[testCase](t, "testdata/rendered.jsonl") {
		t.Run(c.Name, func(t *testing.T) {
			if got := config.Judge(c.Spec, nil, hosts1500()); got.Verdict != config.OK {
				t.Fatal(got.Errors)
			}
			if c.NAD != nil {
				text, err := config.CNIConfig(c.Spec.AdditionalNetworks[0])
				if err != nil {
					t.Fatal(err)
				}
				assertEqual(t, c.NAD.Config, decode[any](t, text))
				return
			}
			got, err := config.KubeProxyConfiguration(c.Spec)
			if err != nil {
				t.Fatal(err)
			}
			assertEqual(t, c.KubeProxy, got)
		})
	}
}

func hosts1500() config.Cluster {
	return config.Cluster{Platform: configv1.BareMetalPlatformType, HostMTU: 1500}
}
