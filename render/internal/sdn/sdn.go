// Package sdn renders OpenShiftSDN, which OpenShift shipped up to 4.16.
package sdn

import (
	"embed"
	"errors"
	"slices"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/render/internal/operand"
)

const namespace = names.SDNNamespace

//go:embed scripts/*.sh
var scriptFiles embed.FS

// Objects returns OpenShiftSDN, or nothing for another network type.
func Objects(in operand.Input) ([]operand.Object, error) {
	if in.Spec.DefaultNetwork.Type != operv1.NetworkTypeOpenShiftSDN {
		return nil, nil
	}
	sdn := in.Spec.DefaultNetwork.OpenShiftSDNConfig
	if sdn == nil || sdn.MTU == nil || sdn.VXLANPort == nil || sdn.Mode == "" {
		return nil, errors.New("the spec is not defaulted: openshiftSDNConfig needs mode, mtu and vxlanPort")
	}
	network, err := clusterNetwork(in.Spec)
	if err != nil {
		return nil, err
	}
	nodeObjects, err := node(in)
	if err != nil {
		return nil, err
	}
	controllerObjects, err := controller(in)
	if err != nil {
		return nil, err
	}
	return slices.Concat(
		[]operand.Object{operand.NamedNamespace(namespace), alerts()},
		operand.HostNetworkNamespace(), operand.PrometheusAccess(namespace), crds(in.Platform),
		controllerObjects, nodeObjects, []operand.Object{network}, netNamespaces(sdn.Mode),
	), nil
}

// overridesMount is the administrator's ConfigMap of log levels.
func overridesMount() operand.Mount { return operand.OptionalConfigMapAt("env-overrides", "/env") }
