package control

import (
	"context"
	"fmt"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
)

// caution warns of what a plan means for this cluster in particular. None of it stands in the plan's way.
func (s *Session) caution(ctx context.Context, p *Proposal) error {
	if err := s.warnOfDeletedNetworks(ctx, p); err != nil {
		return err
	}
	if !usesLocalGateway(p.Plan.From) && usesLocalGateway(p.Plan.Goal()) {
		release, err := s.Cluster.Release(ctx)
		if err != nil {
			return err
		}
		p.warn(forwardingCaution(p.Plan.Goal(), release))
	}
	if p.Plan.RebootsPerNode == 0 {
		return nil
	}
	p.warn(singleNodeCaution(p.Nodes, p.view.Infrastructure.ControlPlaneTopology))
	for _, kind := range machineControllers() {
		warning, err := s.cautionOf(ctx, kind)
		if err != nil {
			return err
		}
		p.warn(warning)
	}
	return nil
}

func usesLocalGateway(spec *operv1.NetworkSpec) bool {
	if spec == nil {
		return false
	}
	ovn := spec.DefaultNetwork.OVNKubernetesConfig
	return ovn != nil && ovn.GatewayConfig != nil && ovn.GatewayConfig.RoutingViaHost
}

// forwardingCaution takes a spec in local gateway mode.
func forwardingCaution(spec *operv1.NetworkSpec, release string) string {
	running, err := version.ParseMajorMinor(release)
	forwardsAlways := err == nil && running.Major() == 4 && running.Minor() < 14
	if forwardsAlways || spec.DefaultNetwork.OVNKubernetesConfig.GatewayConfig.IPForwarding == operv1.IPForwardingGlobal {
		return ""
	}
	return "IP forwarding stays restricted to Kubernetes' own traffic; if hosts must route over other interfaces, " +
		"also set gatewayConfig.ipForwarding to Global"
}

func singleNodeCaution(nodes int, topology configv1.TopologyMode) string {
	switch {
	case topology == configv1.ExternalTopologyMode:
		return ""
	case nodes == 1:
		return "this cluster has a single node, so each reboot takes the API and every workload down until it is back"
	case topology == configv1.SingleReplicaTopologyMode:
		return "this cluster has a single control plane node, so the API is down while that reboots, " +
			"and every node reboots without a drain"
	}
	return ""
}

// machineController is a kind of object that adds or replaces nodes by itself.
type machineController struct {
	apiVersion, kind, resource string
	active                     func(unstructured.Unstructured) bool
	// effect follows the names of the active ones.
	effect string
}

func machineControllers() []machineController {
	return []machineController{{
		apiVersion: "autoscaling.openshift.io/v1beta1", kind: "MachineAutoscaler",
		resource: "machineautoscalers.autoscaling.openshift.io",
		active:   func(unstructured.Unstructured) bool { return true },
		effect:   "could add or remove nodes during the change; to prevent that, set minReplicas and maxReplicas to the present size",
	}, {
		apiVersion: "machine.openshift.io/v1beta1", kind: "MachineHealthCheck",
		resource: "machinehealthchecks.machine.openshift.io", active: remediates,
		effect: "could reboot or replace a node that is slow to come back; pause each with: " +
			`oc -n openshift-machine-api annotate machinehealthcheck NAME cluster.x-k8s.io/paused=""`,
	}}
}

// remediates reports whether a MachineHealthCheck is in force. Every cluster has one for spot instances, which mostly covers none.
func remediates(check unstructured.Unstructured) bool {
	_, paused := check.GetAnnotations()["cluster.x-k8s.io/paused"]
	machines, counted, _ := unstructured.NestedInt64(check.Object, "status", "expectedMachines")
	return !paused && (machines > 0 || !counted)
}

func (s *Session) cautionOf(ctx context.Context, controller machineController) (string, error) {
	list := &unstructured.UnstructuredList{}
	list.SetAPIVersion(controller.apiVersion)
	list.SetKind(controller.kind + "List")
	switch err := s.Cluster.Live.List(ctx, list); {
	case apierrors.IsForbidden(err):
		return controller.resource + " were not checked: you may not list them", nil
	case err != nil && !kube.Absent(err):
		return "", fmt.Errorf("listing %s: %w", controller.resource, err)
	}
	var active []string
	for _, item := range list.Items {
		if controller.active(item) {
			active = append(active, item.GetName())
		}
	}
	if len(active) == 0 {
		return "", nil
	}
	return names.Counted(controller.kind, active) + " " + controller.effect, nil
}
