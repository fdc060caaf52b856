package release

import (
	"fmt"
	"slices"
	"strings"

	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

const ovn = "spec.defaultNetwork.ovnKubernetesConfig"

// arrivals lists the fields that the operator config gained in each minor version.
func arrivals() map[uint][]string {
	return map[uint][]string{
		12: {
			"spec.migration.features", ovn + ".egressIPConfig", ovn + ".policyAuditConfig.maxLogFiles",
			ovn + ".v4InternalSubnet", ovn + ".v6InternalSubnet",
		},
		14: {
			ovn + ".gatewayConfig.ipForwarding", ovn + ".gatewayConfig.ipv4", ovn + ".gatewayConfig.ipv6",
			ovn + ".ipv4", ovn + ".ipv6",
		},
		15: {"spec.migration.mode", ovn + ".ipsecConfig.mode"},
		16: {ovn + ".ipsecConfig.full"},
		18: {"status.latestAvailableRevision"},
		19: {"spec.additionalRoutingCapabilities", ovn + ".routeAdvertisements"},
	}
}

// laterFields returns the paths of the fields that the release does not have yet.
func (r Release) laterFields() []string {
	var paths []string
	for minor, gained := range arrivals() {
		if r.Before(minor) {
			paths = append(paths, gained...)
		}
	}
	slices.Sort(paths)
	return paths
}

// DropLaterFields removes from an operator config what a program of this release could not have written.
func (r Release) DropLaterFields(config *unstructured.Unstructured) {
	for _, path := range r.laterFields() {
		unstructured.RemoveNestedField(config.Object, strings.Split(path, ".")...)
	}
}

// Check refuses a spec with a setting that the release's API server would prune.
func (r Release) Check(spec *operv1.NetworkSpec) error {
	config, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&operv1.Network{Spec: *spec})
	if err != nil {
		return err
	}
	for _, path := range r.laterFields() {
		value, found, err := unstructured.NestedFieldNoCopy(config, strings.Split(path, ".")...)
		if err != nil {
			return err
		}
		// The Go types spell out some blocks even if nothing in them is set.
		block, isBlock := value.(map[string]any)
		empty := isBlock && len(block) == 0
		if found && !empty {
			return fmt.Errorf("OpenShift %s has no %s", r, path)
		}
	}
	return nil
}
