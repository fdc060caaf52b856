// Package render turns a network spec and a few facts about the cluster into
// the objects that run that network. It reads nothing and writes nothing.
package render

import (
	"fmt"

	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/cnoctl/cnoctl/render/internal/ipsec"
	"github.com/cnoctl/cnoctl/render/internal/operand"
	"github.com/cnoctl/cnoctl/render/internal/ovn"
)

// Objects returns the objects for spec in the order to apply them: namespaces
// first, and workloads after everything they read. The same input always gives
// the same output, and is never changed.
//
// spec must be valid and defaulted, as the applied-cluster ConfigMap holds it.
// A default network that someone else provides has no objects.
func Objects(spec *operv1.NetworkSpec, facts Facts) ([]*unstructured.Unstructured, error) {
	operands := []struct {
		name    string
		objects func(operand.Input) ([]operand.Object, error)
	}{
		{"OVN-Kubernetes", ovn.Objects},
		{"IPsec", ipsec.Objects},
	}

	in := facts.input(spec)
	var all []operand.Object
	for _, o := range operands {
		objects, err := o.objects(in)
		if err != nil {
			return nil, fmt.Errorf("render %s: %w", o.name, err)
		}
		all = append(all, objects...)
	}
	return operand.InApplyOrder(all)
}
