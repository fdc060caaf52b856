package config_test

import (
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	operv1 "github.com/openshift/api/operator/v1"
	"sigs.k8s.io/yaml"

	"github.com/cnoctl/cnoctl/internal/config"
)

const (
	ovnPath = "spec.defaultNetwork.ovnKubernetesConfig."
	sdnPath = "spec.defaultNetwork.openshiftSDNConfig."

	// plain, calico and dual are patches for specOf.
	plain  = "{}"
	calico = "defaultNetwork: {type: Calico}\n"
	dual   = "serviceNetwork: [172.30.0.0/16, 'fd02::/112']\nclusterNetwork: [{cidr: 10.128.0.0/14, hostPrefix: 23}, {cidr: 'fd01::/48', hostPrefix: 64}]\n"
)

func ovn(fields string) string { return "defaultNetwork: {ovnKubernetesConfig: {" + fields + "}}\n" }

func sdn(fields string) string {
	return "defaultNetwork: {type: OpenShiftSDN, openshiftSDNConfig: {" + fields + "}}\n"
}

func migrating(from, to, machine string) string {
	return "migration: {mtu: {network: {from: " + from + ", to: " + to + "}, machine: {to: " + machine + "}}}\n"
}

// specOf lays a YAML merge patch over a minimal OVNKubernetes spec. No patch gives nil.
func specOf(t *testing.T, patch string) *operv1.NetworkSpec {
	t.Helper()
	if patch == "" {
		return nil
	}
	const base = `{"clusterNetwork":[{"cidr":"10.128.0.0/14","hostPrefix":23}],"serviceNetwork":["172.30.0.0/16"],"defaultNetwork":{"type":"OVNKubernetes"}}`
	asJSON, err := yaml.YAMLToJSONStrict([]byte(patch))
	if err != nil {
		t.Fatal(err)
	}
	merged, err := jsonpatch.MergePatch([]byte(base), asJSON)
	if err != nil {
		t.Fatal(err)
	}
	var spec operv1.NetworkSpec
	if err := yaml.UnmarshalStrict(merged, &spec); err != nil {
		t.Fatal(err)
	}
	return &spec
}

// judgement is a case for Judge. An expected fault is "field: part of its message".
type judgement struct {
	name, applied, spec string
	verdict             config.Verdict
	errors, warnings    []string
}

func runJudgements(t *testing.T, cluster config.Cluster, cases []judgement) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			got := config.Judge(specOf(t, c.spec), specOf(t, c.applied), cluster)
			assertEqual(t, c.verdict, got.Verdict)
			assertFaults(t, c.errors, got.Errors)
			assertFaults(t, c.warnings, got.Warnings)
			if (got.Spec == nil) != (c.verdict == config.Invalid) {
				t.Errorf("verdict %s came with spec %v", got.Verdict, got.Spec)
			}
		})
	}
}

func assertFaults(t *testing.T, want []string, got []config.Fault) {
	t.Helper()
	if len(want) != len(got) {
		t.Errorf("got faults %q, want %q", got, want)
		return
	}
	for i, fault := range got {
		field, part, _ := strings.Cut(want[i], ": ")
		if fault.Field != field || !strings.Contains(fault.Message, part) {
			t.Errorf("got fault %q, want %q", fault, want[i])
		}
	}
}

func one(fault string) []string { return []string{fault} }
