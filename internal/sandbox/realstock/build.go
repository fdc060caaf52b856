package realstock

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

const (
	profileAnnotation    = "include.release.openshift.io/self-managed-high-availability"
	featureSetAnnotation = "release.openshift.io/feature-set"
)

// build is what the folder of one release's stock operator holds.
type build struct {
	dir  string
	crds []*apiextensionsv1.CustomResourceDefinition
	// variables are those of the operator's Deployment.
	variables []corev1.EnvVar
}

func readBuild(dir string) (*build, error) {
	for _, name := range []string{program, "bindata", "manifests"} {
		if _, err := os.Stat(filepath.Join(dir, name)); err != nil {
			return nil, fmt.Errorf("%q does not hold a build of the stock operator: %w", dir, err)
		}
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	manifests := os.DirFS(filepath.Join(dir, "manifests"))
	names, err := fs.Glob(manifests, "*.yaml")
	if err != nil {
		return nil, err
	}
	b := &build{dir: dir}
	for _, name := range names {
		text, err := fs.ReadFile(manifests, name)
		if err == nil {
			err = b.addManifest(text)
		}
		if err != nil {
			return nil, fmt.Errorf("read manifest %s: %w", name, err)
		}
	}
	if len(b.crds) == 0 || len(b.variables) == 0 {
		return nil, fmt.Errorf("the manifests in %q lack the operator's CRDs or its Deployment", dir)
	}
	return b, nil
}

// addManifest keeps a CRD or the operator's variables, if a self-managed cluster would get the manifest.
func (b *build) addManifest(text []byte) error {
	var header metav1.PartialObjectMetadata
	if err := yaml.Unmarshal(text, &header); err != nil {
		return err
	}
	if !onDefaultCluster(header.Annotations) {
		return nil
	}
	switch header.Kind {
	case "CustomResourceDefinition":
		crd := &apiextensionsv1.CustomResourceDefinition{}
		b.crds = append(b.crds, crd)
		return yaml.Unmarshal(text, crd)
	case "Deployment":
		var deployment appsv1.Deployment
		if err := yaml.Unmarshal(text, &deployment); err != nil {
			return err
		}
		for _, container := range deployment.Spec.Template.Spec.Containers {
			b.variables = append(b.variables, container.Env...)
		}
	}
	return nil
}

func onDefaultCluster(annotations map[string]string) bool {
	sets, restricted := annotations[featureSetAnnotation]
	inDefaultSet := !restricted || slices.Contains(strings.Split(sets, ","), "Default")
	return inDefaultSet && annotations[profileAnnotation] == "true"
}

// environment inherits nothing, so that no proxy or kubeconfig of the caller's reaches stock.
// Of the Deployment's variables it takes the images, which it points nowhere, and OVN's tuning.
func (b *build) environment(scratch, release string) []string {
	env := []string{
		"PATH=/usr/sbin:/usr/bin:/sbin:/bin", "HOME=" + scratch, "TMPDIR=" + scratch,
		"RELEASE_VERSION=" + release, "POD_NAME=network-operator", "POD_NAMESPACE=" + namespace,
	}
	for _, variable := range b.variables {
		switch {
		case strings.HasSuffix(variable.Name, "_IMAGE"):
			env = append(env, variable.Name+"=registry.invalid/operand:"+release)
		case strings.HasPrefix(variable.Name, "OVN_"):
			env = append(env, variable.Name+"="+variable.Value)
		}
	}
	return env
}

// copyTemplates copies bindata into a folder, with one change: older releases write their
// FlowSchemas in a beta version that the API server no longer serves. The fields are the same.
func (b *build) copyTemplates(into string) error {
	const beta, stable = "flowcontrol.apiserver.k8s.io/v1beta3", "flowcontrol.apiserver.k8s.io/v1"
	build := os.DirFS(b.dir)
	return fs.WalkDir(build, "bindata", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		target := filepath.Join(into, path)
		if entry.IsDir() {
			return os.Mkdir(target, 0o700)
		}
		text, err := fs.ReadFile(build, path)
		if err != nil {
			return err
		}
		return os.WriteFile(target, bytes.ReplaceAll(text, []byte(beta), []byte(stable)), 0o600)
	})
}
