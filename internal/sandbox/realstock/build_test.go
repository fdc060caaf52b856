package realstock

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	configv1 "github.com/openshift/api/config/v1"
)

const selfManaged = profileAnnotation + `: "true"`

func manifest(kind, name, annotations, spec string) *fstest.MapFile {
	const form = "{kind: %s, metadata: {name: %s, annotations: {%s}}, spec: {%s}}"
	return &fstest.MapFile{Data: fmt.Appendf(nil, form, kind, name, annotations, spec)}
}

func deployment(annotations, variables string) *fstest.MapFile {
	return manifest("Deployment", "operator", annotations, "template: {spec: {containers: [{env: ["+variables+"]}]}}")
}

func crd(name, featureSet string) *fstest.MapFile {
	return manifest("CustomResourceDefinition", name, selfManaged+", "+featureSetAnnotation+": "+featureSet, "")
}

func folder(t *testing.T, files fstest.MapFS) string {
	t.Helper()
	files[program] = &fstest.MapFile{}
	files["bindata/a/flows.yaml"] = &fstest.MapFile{Data: []byte("apiVersion: flowcontrol.apiserver.k8s.io/v1beta3\n")}
	dir := t.TempDir()
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestABuildBringsWhatADefaultClusterWouldGet(t *testing.T) {
	b, err := readBuild(folder(t, fstest.MapFS{
		"manifests/default.yaml": crd("default", "Default"),
		"manifests/preview.yaml": crd("preview", "TechPreviewNoUpgrade"),
		"manifests/managed.yaml": deployment("", "{name: MANAGED_IMAGE, value: x}"),
		"manifests/operator.yaml": deployment(selfManaged, `{name: SDN_IMAGE, value: example.com/sdn},
			{name: OVN_PROBE, value: "5"}, {name: RELEASE_VERSION, value: snapshot}, {name: HTTPS_PROXY, value: x}`),
	}))
	if err != nil {
		t.Fatal(err)
	}
	if len(b.crds) != 1 || b.crds[0].Name != "default" {
		t.Errorf("CRDs: %v", b.crds)
	}
	want := []string{
		"RELEASE_VERSION=4.14.0", "POD_NAME=network-operator", "POD_NAMESPACE=" + namespace,
		"SDN_IMAGE=registry.invalid/operand:4.14.0", "OVN_PROBE=5",
	}
	if got := b.environment("scratch", "4.14.0")[3:]; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	scratch := t.TempDir()
	if err := b.copyTemplates(scratch); err != nil {
		t.Fatal(err)
	}
	if text, err := os.ReadFile(filepath.Join(scratch, "bindata/a/flows.yaml")); !strings.HasSuffix(string(text), "/v1\n") {
		t.Errorf("the copied FlowSchema is %q, %v", text, err)
	}
}

func TestManifestsWithoutTheDeploymentAreRefused(t *testing.T) {
	_, err := readBuild(folder(t, fstest.MapFS{"manifests/default.yaml": crd("default", "Default")}))
	if err == nil || !strings.Contains(err.Error(), "its Deployment") {
		t.Errorf("got %v", err)
	}
}

func TestAGateIsListedInEveryReleaseAndOnFromItsOwn(t *testing.T) {
	gate := configv1.FeatureGateAttributes{Name: "NetworkSegmentation"}
	for release, on := range map[string]bool{"4.17.9": false, "4.18.0": true, "4.22": true} {
		details, err := gates(release)
		if err != nil || slices.Contains(details.Enabled, gate) != on || slices.Contains(details.Disabled, gate) == on {
			t.Errorf("%s: %+v, %v", release, details, err)
		}
	}
}
