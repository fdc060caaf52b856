// Package ovn renders OVN-Kubernetes in interconnect mode: a database pair and
// a controller on each node, and a cluster manager on the control plane.
package ovn

import (
	"embed"
	"errors"
	"slices"
	"strings"

	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/render/internal/operand"
)

//go:embed scripts/*.sh
var scriptFiles embed.FS

// network is the input, with the parts that both workloads need worked out.
type network struct {
	operand.Input
	ovn        *operv1.OVNKubernetesConfig
	gateway    operv1.GatewayConfig
	masquerade subnets // the cluster's defaults, which the spec may override
}

// Objects returns OVN-Kubernetes, or nothing for another network type.
func Objects(in operand.Input) ([]operand.Object, error) {
	if in.Spec.DefaultNetwork.Type != operv1.NetworkTypeOVNKubernetes {
		return nil, nil
	}
	n, err := newNetwork(in)
	if err != nil {
		return nil, err
	}
	conf := n.configFile()
	if err := conf.check(); err != nil {
		return nil, err
	}
	controlPlane, err := n.controlPlane(conf)
	if err != nil {
		return nil, err
	}
	node, err := n.node(conf)
	if err != nil {
		return nil, err
	}
	return slices.Concat(
		namespaces(),
		n.crds(),
		controlPlaneAccount().Objects(),
		n.nodeAccess(),
		metricsAccess(),
		userRoles(),
		admissionPolicies(),
		[]operand.Object{flowSchema()},
		consoleFeatures(),
		monitoring(),
		[]operand.Object{operand.ConfigMap(names.OVNNamespace, names.OVNConfig, conf.data())},
		controlPlane,
		node,
		n.prePuller(),
	), nil
}

func newNetwork(in operand.Input) (network, error) {
	n := network{Input: in, ovn: in.Spec.DefaultNetwork.OVNKubernetesConfig}
	switch {
	case n.ovn == nil || n.ovn.MTU == nil || n.ovn.GenevePort == nil:
		return n, errors.New("the spec is not defaulted: ovnKubernetesConfig needs mtu and genevePort")
	case n.ovn.Transport == operv1.TransportOptionNoOverlay:
		return n, errors.New("ovnKubernetesConfig.transport NoOverlay is a preview feature that this operator cannot run; use Geneve")
	}
	if n.ovn.GatewayConfig != nil {
		n.gateway = *n.ovn.GatewayConfig
	}
	var err error
	n.masquerade, err = defaultMasquerade(in.MasqueradeCIDRs)
	return n, err
}

// state is what stock records on both workloads, and reads to order a rollout.
func (n network) state() map[string]string {
	family, hybrid := "single-stack", "disabled"
	if config.DualStack(n.Spec) {
		family = "dual-stack"
	}
	if n.ovn.HybridOverlayConfig != nil {
		hybrid = "enabled"
	}
	var cidrs []string
	for _, entry := range n.Spec.ClusterNetwork {
		cidrs = append(cidrs, entry.CIDR)
	}
	return map[string]string{
		names.IPFamilyModeAnnotation:       family,
		names.HybridOverlayAnnotation:      hybrid,
		names.ClusterNetworkCIDRAnnotation: strings.Join(cidrs, ","),
	}
}

func namespaces() []operand.Object {
	hostNetwork := operand.Namespace(names.HostNetworkNamespace, map[string]string{
		"policy-group.network.openshift.io/host-network": "",
	})
	delete(hostNetwork.Annotations, "openshift.io/node-selector")
	return []operand.Object{
		operand.PrivilegedNamespace(names.OVNNamespace),
		hostNetwork,
		operand.DefaultDeny(names.OVNNamespace),
		operand.DefaultDeny(names.HostNetworkNamespace),
		// A pod here would pass every NetworkPolicy that admits host traffic.
		&corev1.ResourceQuota{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ResourceQuota"},
			ObjectMeta: metav1.ObjectMeta{Namespace: names.HostNetworkNamespace, Name: "host-network-namespace-quotas"},
			Spec:       corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{corev1.ResourcePods: resource.MustParse("0")}},
		},
	}
}
