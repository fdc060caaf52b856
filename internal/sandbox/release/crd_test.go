package release_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	operv1 "github.com/openshift/api/operator/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	"github.com/cnoctl/cnoctl/internal/sandbox/release"
)

const samples = "../../../../shared/samples/releases"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// field is what a schema says about how one field is stored.
type field struct {
	Type, ListType, Default string
	Values, Required        []string
	KeepsUnknown            bool
}

func collect(into map[string]field, path string, s *apiextensionsv1.JSONSchemaProps) {
	f := field{
		Type: s.Type, ListType: ptr.Deref(s.XListType, "atomic"), Default: string(ptr.Deref(s.Default, apiextensionsv1.JSON{}).Raw),
		Required: slices.Sorted(slices.Values(s.Required)), KeepsUnknown: ptr.Deref(s.XPreserveUnknownFields, false),
	}
	for _, value := range s.Enum {
		f.Values = append(f.Values, string(value.Raw))
	}
	into[path] = f
	for name, property := range s.Properties {
		collect(into, path+"."+name, &property)
	}
	if s.Items != nil {
		collect(into, path+"[]", s.Items.Schema)
	}
	if s.AdditionalProperties != nil {
		collect(into, path+".*", s.AdditionalProperties.Schema)
	}
}

func fieldsOf(crd *apiextensionsv1.CustomResourceDefinition) map[string]field {
	fields := map[string]field{}
	collect(fields, "", crd.Spec.Versions[0].Schema.OpenAPIV3Schema)
	return fields
}

func TestEachDerivedCRDHasTheFieldsAndSubresourcesOfItsRelease(t *testing.T) {
	if _, err := os.Stat(samples); errors.Is(err, os.ErrNotExist) {
		t.Skip("the releases' own CRDs are not in " + samples)
	}
	for minor := release.Oldest; minor <= release.Newest; minor++ {
		name := fmt.Sprintf("4.%d", minor)
		t.Run(name, func(t *testing.T) {
			text, err := os.ReadFile(filepath.Join(samples, name, "networks.operator.crd.yaml"))
			must(t, err)
			var want apiextensionsv1.CustomResourceDefinition
			must(t, yaml.Unmarshal(text, &want))
			got, err := sandbox.OperatorCRD(t.Context(), name)
			must(t, err)

			if diff := cmp.Diff(fieldsOf(&want), fieldsOf(got)); diff != "" {
				t.Errorf("fields (-want +got):\n%s", diff)
			}
			if diff := cmp.Diff(want.Spec.Versions[0].Subresources, got.Spec.Versions[0].Subresources); diff != "" {
				t.Errorf("subresources (-want +got):\n%s", diff)
			}
		})
	}
}

func TestASettingIsRefusedUntilTheReleaseThatHasIt(t *testing.T) {
	for _, tc := range []struct {
		ovn, field, without, with string
	}{
		{`{"v4InternalSubnet":"100.70.0.0/16"}`, "v4InternalSubnet", "4.11", "4.12"},
		{`{"gatewayConfig":{"ipv4":{"internalMasqueradeSubnet":"169.254.0.0/17"}}}`, "gatewayConfig.ipv4", "4.13.9", "4.14"},
		{`{"ipsecConfig":{"mode":"Disabled"},"gatewayConfig":{}}`, "ipsecConfig.mode", "4.14", "4.15.0-rc.1"},
		{`{"routeAdvertisements":"Enabled"}`, "routeAdvertisements", "4.18", "5.0"},
	} {
		var spec operv1.NetworkSpec
		must(t, yaml.Unmarshal([]byte(tc.ovn), &spec.DefaultNetwork.OVNKubernetesConfig))
		without, err := release.Parse(tc.without)
		must(t, err)
		with, err := release.Parse(tc.with)
		must(t, err)
		if err := without.Check(&spec); err == nil || !strings.HasSuffix(err.Error(), tc.field) {
			t.Errorf("%s on %s: %v", tc.ovn, without, err)
		}
		must(t, with.Check(&spec))
	}
}
