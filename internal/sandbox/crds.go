package sandbox

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime/debug"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

const apiModule = "github.com/openshift/api"

// serverCRDs are the CRDs that a cluster has before its network operator starts,
// as API folder and file name, in the Default feature set.
func serverCRDs() []string {
	return []string{
		"config/v1/0000_00_cluster-version-operator_01_clusteroperators",
		"config/v1/0000_00_cluster-version-operator_01_clusterversions-Default",
		"config/v1/0000_03_config-operator_01_proxies",
		"config/v1/0000_10_config-operator_01_apiservers-Default",
		"config/v1/0000_10_config-operator_01_featuregates",
		"config/v1/0000_10_config-operator_01_infrastructures-Default",
		"config/v1/0000_10_config-operator_01_networks",
		"machineconfiguration/v1/0000_80_machine-config_01_controllerconfigs-Default",
		"machineconfiguration/v1/0000_80_machine-config_01_machineconfigpools-Default",
		"machineconfiguration/v1/0000_80_machine-config_01_machineconfigs",
		"networkoperator/v1/001_egressrouters",
		"operator/v1/0000_30_openshift-apiserver_01_openshiftapiservers",
		"operator/v1/0000_50_ingress_00_ingresscontrollers",
		operatorCRDName,
		"operator/v1/0000_80_machine-config_01_machineconfigurations-Default",
		"operatorcontrolplane/v1alpha1/0000_10_network_01_podnetworkconnectivitychecks",
		"security/v1/0000_03_config-operator_01_securitycontextconstraints",
	}
}

// machineControllerCRDs are the further kinds that the MCO's real controllers watch.
func machineControllerCRDs() []string {
	return []string{
		"config/v1/0000_10_config-operator_01_schedulers-SelfManagedHA-Default",
		"machineconfiguration/v1/0000_80_machine-config_01_containerruntimeconfigs-Default",
		"machineconfiguration/v1/0000_80_machine-config_01_kubeletconfigs",
		"machineconfiguration/v1/0000_80_machine-config_01_machineconfignodes-Default",
		"machineconfiguration/v1/0000_80_machine-config_01_machineosbuilds",
		"machineconfiguration/v1/0000_80_machine-config_01_machineosconfigs",
		"machineconfiguration/v1alpha1/0000_80_machine-config_01_internalreleaseimages-SelfManagedHA",
	}
}

// installMachineControllerCRDs serves each kind as v1. The controllers wait for
// that version, even of a kind that is still alpha in the pinned module.
func (s *Server) installMachineControllerCRDs(ctx context.Context) error {
	crds, err := readCRDs(s.crdDir, machineControllerCRDs())
	if err != nil {
		return err
	}
	for _, crd := range crds {
		crd.Spec.Versions[0].Name = "v1"
	}
	return s.installCRDs(ctx, crds)
}

// CRDFiles returns every CRD file that the sandbox may read, relative to the
// root of the openshift/api module. A release archive carries them, with these
// paths, in a folder named crds beside the programs.
func CRDFiles() []string {
	var files []string
	for _, name := range append(serverCRDs(), machineControllerCRDs()...) {
		files = append(files, crdFile(name))
	}
	return files
}

func crdFile(name string) string {
	folder, base := path.Split(name)
	return filepath.Join(folder, "zz_generated.crd-manifests", base+".crd.yaml")
}

// FindCRDs returns the folder that CRDFiles are relative to.
func FindCRDs(ctx context.Context) (string, error) {
	program, err := os.Executable()
	if err == nil {
		// On macOS it is the link through which the program was started.
		program, err = filepath.EvalSymlinks(program)
	}
	if err == nil {
		dir := filepath.Join(filepath.Dir(program), "crds")
		if info, err := os.Stat(dir); err == nil && info.IsDir() {
			return dir, nil
		}
	}
	cmd := exec.CommandContext(ctx, "go", "mod", "download", "-json", apiModule)
	// A test binary may list no dependencies, but it runs inside the module that pins them.
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, dep := range info.Deps {
			if dep.Path == apiModule {
				cmd = exec.CommandContext(ctx, "go", "mod", "download", "-json", apiModule+"@"+dep.Version)
				cmd.Dir = os.TempDir()
			}
		}
	}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("no crds folder beside the program, and Go could not fetch %s: %w: %s%s", apiModule, err, &stderr, out)
	}
	var module struct{ Dir string }
	if err := json.Unmarshal(out, &module); err != nil {
		return "", fmt.Errorf("read the answer of go mod download: %w", err)
	}
	return module.Dir, nil
}

func readCRDs(dir string, names []string) ([]*apiextensionsv1.CustomResourceDefinition, error) {
	crds := make([]*apiextensionsv1.CustomResourceDefinition, len(names))
	for i, name := range names {
		text, err := os.ReadFile(filepath.Join(dir, crdFile(name)))
		if err != nil {
			return nil, err
		}
		if err := yaml.Unmarshal(text, &crds[i]); err != nil {
			return nil, fmt.Errorf("read %s: %w", crdFile(name), err)
		}
	}
	return crds, nil
}

func (s *Server) installCRDs(ctx context.Context, crds []*apiextensionsv1.CustomResourceDefinition) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)
	for _, crd := range crds {
		group.Go(func() error {
			if err := s.installCRD(ctx, crd); err != nil {
				return fmt.Errorf("install CRD %s: %w", crd.Name, err)
			}
			return nil
		})
	}
	return group.Wait()
}

func (s *Server) installCRD(ctx context.Context, crd *apiextensionsv1.CustomResourceDefinition) error {
	if err := s.Client.Create(ctx, crd); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	err := retryUntilDone(ctx, func() error {
		if err := s.Client.Get(ctx, client.ObjectKeyFromObject(crd), crd); err != nil {
			return err
		}
		if !apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established) {
			return errors.New("not established")
		}
		// The API server delays each create of a just-established kind by two
		// seconds, for the sake of peers that this one does not have.
		apihelpers.FindCRDCondition(crd, apiextensionsv1.Established).LastTransitionTime = metav1.NewTime(time.Now().Add(-time.Minute))
		return s.Client.Status().Update(ctx, crd)
	})
	if err != nil {
		return err
	}
	// Listing proves discovery, and starts the kind's storage before the first watch needs it.
	return retryUntilDone(ctx, func() error {
		var list metav1.PartialObjectMetadataList
		list.SetGroupVersionKind(schema.GroupVersionKind{Group: crd.Spec.Group, Version: crd.Spec.Versions[0].Name, Kind: crd.Spec.Names.ListKind})
		return s.Client.List(ctx, &list, client.Limit(1))
	})
}

// retryUntilDone returns the last failure if ctx ends first.
func retryUntilDone(ctx context.Context, try func() error) error {
	var last error
	err := wait.PollUntilContextCancel(ctx, 50*time.Millisecond, true, func(context.Context) (bool, error) {
		last = try()
		return last == nil, nil
	})
	return errors.Join(err, last)
}
