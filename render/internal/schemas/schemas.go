// Package schemas holds the schemas of the operands' kinds. The operands trust
// the API server to have applied them: they fill in no default, and one stored
// object that does not decode keeps them from starting.
package schemas

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"
)

//go:embed generated/*.yaml
var generated embed.FS

// written has the kinds whose Go types no module serves.
var written = map[string]func() schema{
	"EgressIP":                      egressIP,
	"EgressFirewall":                egressFirewall,
	"EgressQoS":                     egressQoS,
	"EgressService":                 egressService,
	"AdminPolicyBasedExternalRoute": externalRoute,
	"RouteAdvertisements":           routeAdvertisements,
	"UserDefinedNetwork":            userDefinedNetwork,
	"ClusterUserDefinedNetwork":     clusterUserDefinedNetwork,
	"OperatorPKI":                   operatorPKI,

	"NodeNetworkConfigurationPolicy": nodeNetworkPolicy,
	// Only NMState's handler writes these.
	"NodeNetworkConfigurationEnactment": anything,
	"NodeNetworkState":                  anything,
}

// converted keeps each kind's fields, because converting costs far more than copying.
var converted sync.Map

// For returns a kind's schema as the fields of a manifest, which the caller may change.
func For(kind string) (map[string]any, error) {
	if known, found := converted.Load(kind); found {
		return runtime.DeepCopyJSON(known.(map[string]any)), nil
	}
	s, err := schemaOf(kind)
	if err != nil {
		return nil, fmt.Errorf("the schema of %s: %w", kind, err)
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(s.props())
	if err != nil {
		return nil, fmt.Errorf("the schema of %s: %w", kind, err)
	}
	converted.Store(kind, fields)
	return runtime.DeepCopyJSON(fields), nil
}

func schemaOf(kind string) (schema, error) {
	if write, found := written[kind]; found {
		return write(), nil
	}
	var s schema
	text, err := generated.ReadFile("generated/" + kind + ".yaml")
	if errors.Is(err, fs.ErrNotExist) {
		return s, errors.New("none is written or generated")
	}
	if err := errors.Join(err, yaml.UnmarshalStrict(text, s.props())); err != nil {
		return s, err
	}
	return amended(kind, s), nil
}
