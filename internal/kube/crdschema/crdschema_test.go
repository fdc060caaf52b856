package crdschema

import (
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

func TestFaultsAreWhatWouldBePrunedOrRefused(t *testing.T) {
	var root props
	if err := yaml.UnmarshalStrict([]byte(`{type: object, properties: {
  metadata: {type: object, properties: {name: {type: string, pattern: ^default$}}},
  status: {type: object},
  spec: {type: object, properties: {
    free: {type: object, x-kubernetes-preserve-unknown-fields: true},
    byName: {type: object, additionalProperties: {type: object, properties: {known: {type: string}}}},
    tags: {type: array, x-kubernetes-list-type: set, items: {type: string}},
    ports: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [protocol], items: {
      type: object, required: [protocol, port], properties: {port: {type: integer, maximum: 9}, protocol: {type: string, default: TCP}}}}}}}}`), &root); err != nil {
		t.Fatal(err)
	}
	judge, err := NewJudge(&root)
	if err != nil {
		t.Fatal(err)
	}
	for object, want := range map[string]string{
		`{metadata: {name: default, labels: {a: b}}, status: {any: 1}}`: "",
		`{spec: {ports: [{port: 1}], free: {a: {b: 1}}, tags: null}}`:   "",
		`{spec: {ports: [{port: 1, protocol: null}], other: null}}`:     "",
		`{metadata: {name: other}}`:                                     "metadata.name should match",
		`{spec: {ports: [{port: "1"}]}}`:                                "spec.ports[0].port must be of type integer",
		`{spec: {ports: [{port: 10}]}}`:                                 "spec.ports[0].port should be less than or equal to 9",
		`{spec: {ports: [{protocol: UDP}]}}`:                            "spec.ports[0].port is required",
		`{spec: {ports: [{port: 1}, {port: 2, protocol: TCP}]}}`:        "spec.ports[1] repeats",
		`{spec: {tags: [a, b, a]}}`:                                     "spec.tags[2] repeats",
		`{spec: {tags: {a: b}}}`:                                        "spec.tags must be of type array",
		`{spec: {byName: {a: {"typo\n": x}}}}`:                          `"spec.byName.a.typo\n" is not a known field`,
		`{sepc: {}}`:                                                    `"sepc" is not a known field`,
	} {
		fields := map[string]any{"metadata": map[string]any{"name": "default"}}
		if err := yaml.Unmarshal([]byte(object), &fields); err != nil {
			t.Fatal(err)
		}
		faults := judge.Faults(fields)
		if len(faults) != min(1, len(want)) || !strings.Contains(strings.Join(faults, ""), want) {
			t.Errorf("%s: got %q, want %q", object, faults, want)
		}
	}
}

func TestALosslessSchemaLetsAnImmutableFieldBeCorrected(t *testing.T) {
	var root props
	if err := yaml.UnmarshalStrict([]byte(`{type: object, properties: {spec: {type: object, properties: {
  network: {type: object, x-kubernetes-validations: [{rule: self == oldSelf}, {rule: has(self.role)}]}}}}}`), &root); err != nil {
		t.Fatal(err)
	}
	rulesOf := func(s *props) (rules []string) {
		for _, validation := range s.Properties["spec"].Properties["network"].XValidations {
			rules = append(rules, validation.Rule)
		}
		return rules
	}
	if got := rulesOf(Lossless(&root)); !slices.Equal(got, []string{"has(self.role)"}) {
		t.Errorf("the lossless schema has %q", got)
	}
	if got := rulesOf(&root); !slices.Equal(got, []string{"self == oldSelf", "has(self.role)"}) {
		t.Errorf("the final schema is left with %q", got)
	}
}
