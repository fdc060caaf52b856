package configfile_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/configfile"
)

type networkSpec = operv1.NetworkSpec

const (
	operatorHeader = "apiVersion: operator.openshift.io/v1\nkind: Network\nmetadata: {name: cluster}\n"
	clusterHeader  = "apiVersion: config.openshift.io/v1\nkind: Network\nmetadata: {name: cluster}\n"
	addonsHeader   = "apiVersion: networkaddonsoperator.network.kubevirt.io/v1\nkind: NetworkAddonsConfig\nmetadata: {name: cluster}\n"
	pools          = "  clusterNetwork:\n  - {cidr: 10.128.0.0/14, hostPrefix: 23}\n  serviceNetwork: [172.30.0.0/16]\n"
	operatorConfig = operatorHeader + "spec:\n" + pools + "  defaultNetwork:\n    type: OVNKubernetes\n" // 9 lines
	clusterConfig  = clusterHeader + "spec:\n" + pools + "  networkType: OVNKubernetes\n"                // 8 lines
	installConfig  = "apiVersion: v1\nbaseDomain: example.com\nnetworking:\n" + pools + "  networkType: OVNKubernetes\n"
	specJSON       = `{"clusterNetwork":[{"cidr":"10.128.0.0/14","hostPrefix":23}],"serviceNetwork":["172.30.0.0/16"],"defaultNetwork":{"type":"OVNKubernetes"}}`
	operatorJSON   = `{"apiVersion":"operator.openshift.io/v1","kind":"Network","metadata":{"name":"cluster"},"spec":` + specJSON + `}`
	ovn            = "spec.defaultNetwork.ovnKubernetesConfig"
)

func hosts1500() config.Cluster {
	return config.Cluster{Platform: configv1.BareMetalPlatformType, HostMTU: 1500}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal(t testing.TB, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func read(t testing.TB, text string) *configfile.File {
	t.Helper()
	file, err := configfile.Read(strings.NewReader(text))
	must(t, err)
	return file
}

func readApplied(t testing.TB, text string) *networkSpec {
	t.Helper()
	spec, err := configfile.ReadApplied(strings.NewReader(text))
	must(t, err)
	return spec
}

func fields(faults []config.Fault) (paths []string) {
	for _, fault := range faults {
		paths = append(paths, fault.Field)
	}
	return paths
}

// mentions wants one fault that holds every part.
func mentions(t testing.TB, faults []config.Fault, parts ...string) {
	t.Helper()
	for _, fault := range faults {
		found := true
		for _, part := range parts {
			found = found && strings.Contains(fault.String(), part)
		}
		if found {
			return
		}
	}
	t.Errorf("no fault mentions %q in %q", parts, faults)
}
