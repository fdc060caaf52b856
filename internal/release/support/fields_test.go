package support

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

func TestAFieldIsMissingOnlyIfItIsSetAndTheReleaseIsOlder(t *testing.T) {
	for _, c := range []struct {
		release, patch string
		missing        bool
	}{
		{"4.14.9", ovn(`"ipsecConfig":{"mode":"Full"}`), true},
		{"4.15", ovn(`"ipsecConfig":{"mode":"Full"}`), false},
		{"", ovn(`"ipsecConfig":{"mode":"Full"}`), false},
		{"4.11", ovn(`"ipsecConfig":{},"ipv4":{},"ipv6":null`), false},
	} {
		if got := MissingFields(json.RawMessage(c.patch), Cluster{Release: c.release}); (len(got) > 0) != c.missing {
			t.Errorf("%s on %q: %v", c.patch, c.release, got)
		}
	}
}

func TestArrivalsAgreeWithTheReleasesOwnCRDs(t *testing.T) {
	for _, minor := range before(newest + 1) {
		path := fmt.Sprintf("../../../../shared/samples/releases/4.%d/networks.operator.crd.yaml", minor)
		text, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			t.Skipf("%s is not there", path)
		}
		var crd apiextensionsv1.CustomResourceDefinition
		if err := errors.Join(err, yaml.Unmarshal(text, &crd)); err != nil {
			t.Fatal(err)
		}
		for _, later := range arrivals() {
			schema, has := *crd.Spec.Versions[0].Schema.OpenAPIV3Schema, false
			for key := range strings.SplitSeq(later.field, ".") {
				schema, has = schema.Properties[key]
			}
			if has != (minor >= later.minor) {
				t.Errorf("%s is said to arrive in 4.%d, but in the CRD of 4.%d its presence is %t", later.field, later.minor, minor, has)
			}
		}
	}
}
