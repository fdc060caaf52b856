// Package render turns a network spec and a few facts about the cluster into
// the objects that run that network. It reads nothing and writes nothing.
package render

import (
	"errors"
	"fmt"

	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/cnoctl/cnoctl/render/internal/additional"
	"github.com/cnoctl/cnoctl/render/internal/admission"
	"github.com/cnoctl/cnoctl/render/internal/cniplugins"
	"github.com/cnoctl/cnoctl/render/internal/dhcp"
	"github.com/cnoctl/cnoctl/render/internal/diagnostics"
	"github.com/cnoctl/cnoctl/render/internal/ipsec"
	"github.com/cnoctl/cnoctl/render/internal/kubeproxy"
	"github.com/cnoctl/cnoctl/render/internal/multinetworkpolicy"
	"github.com/cnoctl/cnoctl/render/internal/multus"
	"github.com/cnoctl/cnoctl/render/internal/networkmetrics"
	"github.com/cnoctl/cnoctl/render/internal/nodeidentity"
	"github.com/cnoctl/cnoctl/render/internal/operand"
	"github.com/cnoctl/cnoctl/render/internal/operatorpki"
	"github.com/cnoctl/cnoctl/render/internal/ovn"
	"github.com/cnoctl/cnoctl/render/internal/sdn"
	"github.com/cnoctl/cnoctl/render/internal/whereabouts"
)

// Objects returns the objects for spec in the order to apply them: namespaces
// and CRDs first, and workloads after everything they read. The same input
// always gives the same output, and is never changed.
//
// spec must be valid and defaulted, as the applied-cluster ConfigMap holds it.
// A default network that someone else provides has no objects of its own.
//
// Annotations under networkoperator.openshift.io/ say how to apply an object:
// create-only (leave it alone once it exists), create-wait (neither apply nor
// delete it), ignore-errors (its CRD may be missing) and non-critical (report
// its failure, but wait for nothing). Never delete a CRD: it holds
// users' objects.
func Objects(spec *operv1.NetworkSpec, facts Facts) ([]*unstructured.Unstructured, error) {
	operands := []struct {
		name    string
		objects func(operand.Input) ([]operand.Object, error)
	}{
		{"OVN-Kubernetes", ovn.Objects},
		{"IPsec", ipsec.Objects},
		{"OpenShiftSDN", sdn.Objects},
		{"node identity", nodeidentity.Objects},
		{"certificates", operatorpki.Objects},
		{"kube-proxy", kubeproxy.Objects},
		{"Multus", multus.Objects},
		{"CNI plugins", cniplugins.Objects},
		{"DHCP daemon", dhcp.Objects},
		{"whereabouts", whereabouts.Objects},
		{"multi-network policy", multinetworkpolicy.Objects},
		{"Multus admission controller", admission.Objects},
		{"network metrics", networkmetrics.Objects},
		{"additional networks", additional.Objects},
		{"network diagnostics", diagnostics.Objects},
	}

	if facts.APIServerHost == "" || facts.APIServerPort == "" {
		return nil, errors.New("render: the API server's host and port are not known")
	}
	in := facts.input(spec)
	var all []operand.Object
	for _, o := range operands {
		objects, err := o.objects(in)
		if err == nil {
			err = operand.CheckImages(objects)
		}
		if err != nil {
			return nil, fmt.Errorf("render %s: %w", o.name, err)
		}
		all = append(all, objects...)
	}
	return operand.InApplyOrder(all)
}
