package stockmodel

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"strconv"
	"strings"

	operv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/ptr"
)

const (
	ovnNamespace     = "openshift-ovn-kubernetes"
	nodeName         = "ovnkube-node"
	controlPlaneName = "ovnkube-control-plane"

	familyAnnotation = annotationPrefix + "ip-family-mode"
	ipsecAnnotation  = annotationPrefix + "ipsec-enabled"
)

func (r *rendering) renderOVN(spec *operv1.NetworkSpec, mtu, routable uint32) error {
	encrypt := r.renderIPsec(ipsecMode(spec))
	flows, err := json.Marshal(spec.ExportNetworkFlows)
	if err != nil {
		return err
	}
	r.config = []operand{
		{Object: namespace(ovnNamespace)},
		{Object: configMap(ovnNamespace, "ovnkube-config", "ovnkube.conf", r.ovnConfig(spec, mtu, routable))},
	}
	if r.release.Before(14) {
		r.renderCentralOVN(spec, encrypt, string(flows))
		return nil
	}
	scripts, err := json.Marshal(r.scriptSettings(spec.DefaultNetwork.OVNKubernetesConfig, encrypt))
	if err != nil {
		return err
	}
	r.scripts = []operand{{Object: configMap(ovnNamespace, "ovnkube-script-lib", "ovnkube-lib.sh", "# "+string(scripts))}}

	state := stateAnnotations(spec)
	node := r.daemonSet(ovnNamespace, nodeName, settings{"FLOW_COLLECTORS": string(flows)})
	maps.Copy(node.Annotations, state)
	maps.Copy(node.Spec.Template.Annotations, state)
	if !r.masqueradeIsInConfig() {
		node.Annotations[annotationPrefix+"default-masquerade-network-cidrs"] = "169.254.0.0/17,fd69::/112"
	}
	node.Spec.Template.Annotations["network.operator.openshift.io/ovnkube-script-lib-hash"] = digest(string(scripts))
	if encrypt && r.release.HasIPsecModes() {
		node.Annotations[ipsecAnnotation] = "true"
	}
	// A hosted cluster's control plane runs elsewhere.
	if !r.hosted {
		r.workloads = append(r.workloads, operand{Object: r.controlPlaneFor(spec, state)})
	}
	r.workloads = append(r.workloads, operand{Object: node, leftAlone: r.nodeAwaitsControlPlane(state[familyAnnotation])})
	return nil
}

func (r *rendering) controlPlaneFor(spec *operv1.NetworkSpec, state map[string]string) *appsv1.Deployment {
	d := &appsv1.Deployment{ObjectMeta: r.workloadMeta(ovnNamespace, controlPlaneName)}
	d.Spec.Replicas = new(min(r.masters, 2))
	d.Spec.Selector, d.Spec.Template = r.pods(controlPlaneName, r.sharedSettings(spec.DefaultNetwork.OVNKubernetesConfig).with(
		settings{"MULTI_NETWORK_POLICY": strconv.FormatBool(*spec.UseMultiNetworkPolicy)}))
	d.Spec.Template.Spec.NodeSelector[masterLabel] = ""
	maps.Copy(d.Annotations, state)
	maps.Copy(d.Spec.Template.Annotations, state)
	return d
}

// nodeAwaitsControlPlane is true during a change of stack, until a pass finds
// the control plane converted and rolled out.
func (f *facts) nodeAwaitsControlPlane(family string) bool {
	if !exists(f.node) || !exists(f.controlPlane) {
		return false
	}
	d := f.controlPlane
	if d.Annotations[familyAnnotation] != family {
		return true
	}
	rolling := d.Generation > d.Status.ObservedGeneration || min(d.Status.UpdatedReplicas, d.Status.AvailableReplicas) < d.Status.Replicas
	return f.node.Annotations[familyAnnotation] != family && rolling
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

func stateAnnotations(spec *operv1.NetworkSpec) map[string]string {
	return map[string]string{
		familyAnnotation: either(len(spec.ServiceNetwork) == 2, "dual-stack", "single-stack"),
		annotationPrefix + "cluster-network-cidr":  strings.Join(clusterCIDRs(spec), ","),
		annotationPrefix + "hybrid-overlay-status": either(spec.DefaultNetwork.OVNKubernetesConfig.HybridOverlayConfig != nil, "enabled", "disabled"),
	}
}

func gatewayMode(ovn *operv1.OVNKubernetesConfig) string {
	return either(ovn.GatewayConfig.RoutingViaHost, "local", "shared")
}

// masqueradeIsInConfig is true where the subnet is in ovnkube.conf alone, whose change restarts no pod.
func (f *facts) masqueradeIsInConfig() bool { return f.release.Before(17) }

// sharedSettings reach both the nodes and the control plane. The MTU reaches neither.
func (f *facts) sharedSettings(ovn *operv1.OVNKubernetesConfig) settings {
	s := settings{
		"GATEWAY_MODE":         gatewayMode(ovn),
		"ROUTE_ADVERTISEMENTS": strconv.FormatBool(ovn.RouteAdvertisements == operv1.RouteAdvertisementsEnabled),
	}
	if timeout := ovn.EgressIPConfig.ReachabilityTotalTimeoutSeconds; timeout != nil {
		s["REACHABILITY_TIMEOUT"] = fmt.Sprint(*timeout)
	}
	for _, subnet := range internalSubnets(ovn) {
		if subnet.perNode || !f.masqueradeIsInConfig() {
			s[subnet.name] = subnet.cidr
		}
	}
	return s
}

func auditSettings(ovn *operv1.OVNKubernetesConfig) string {
	audit := ovn.PolicyAuditConfig
	return fmt.Sprintln(*audit.RateLimit, *audit.MaxFileSize, ptr.Deref(audit.MaxLogFiles, 5), audit.Destination, audit.SyslogFacility)
}

// scriptSettings are the inputs of the script library, whose hash rolls the nodes.
func (f *facts) scriptSettings(ovn *operv1.OVNKubernetesConfig, encrypt bool) settings {
	s := f.sharedSettings(ovn).with(settings{
		"GENEVE_PORT":   fmt.Sprint(*ovn.GenevePort),
		"IP_FORWARDING": either(ovn.GatewayConfig.IPForwarding == operv1.IPForwardingGlobal, "Global", "Restricted"),
		"AUDIT":         auditSettings(ovn),
	})
	if hybrid := ovn.HybridOverlayConfig; hybrid != nil && hybrid.HybridOverlayVXLANPort != nil {
		s["HYBRID_VXLAN_PORT"] = fmt.Sprint(*hybrid.HybridOverlayVXLANPort)
	}
	if encrypt {
		s["IPSEC"] = string(cmp.Or(ptr.Deref(ovn.IPsecConfig.Full, operv1.IPsecFullModeConfig{}).Encapsulation, operv1.EncapsulationAuto))
	}
	return s
}

func (f *facts) ovnConfig(spec *operv1.NetworkSpec, mtu, routable uint32) string {
	ovn := spec.DefaultNetwork.OVNKubernetesConfig
	var subnets []string
	for _, entry := range spec.ClusterNetwork {
		subnets = append(subnets, fmt.Sprintf("%s/%d", entry.CIDR, entry.HostPrefix))
	}
	lines := []string{"[default]", fmt.Sprintf(`mtu="%d"`, mtu)}
	if routable != 0 {
		lines = append(lines, fmt.Sprintf(`routable-mtu="%d"`, routable))
	}
	lines = append(lines,
		fmt.Sprintf("cluster-subnets=%q", strings.Join(subnets, ",")), fmt.Sprintf(`encap-port="%d"`, *ovn.GenevePort),
		"", "[kubernetes]", fmt.Sprintf("service-cidrs=%q", strings.Join(spec.ServiceNetwork, ",")),
		"", "[gateway]", "mode="+gatewayMode(ovn), "nodeport=true",
	)
	return strings.Join(append(lines, f.subnetsInConfig(ovn)...), "\n")
}

// subnetsInConfig are the lines of [gateway] for the subnets that an older release keeps there.
func (f *facts) subnetsInConfig(ovn *operv1.OVNKubernetesConfig) []string {
	var lines []string
	set := func(inConfig bool, key, cidr string) {
		if inConfig && cidr != "" {
			lines = append(lines, fmt.Sprintf("%s=%q", key, cidr))
		}
	}
	set(f.release.Before(14), "v4-join-subnet", ovn.V4InternalSubnet)
	set(f.release.Before(14), "v6-join-subnet", ovn.V6InternalSubnet)
	set(f.masqueradeIsInConfig(), "v4-masquerade-subnet", ovn.GatewayConfig.IPv4.InternalMasqueradeSubnet)
	set(f.masqueradeIsInConfig(), "v6-masquerade-subnet", ovn.GatewayConfig.IPv6.InternalMasqueradeSubnet)
	return lines
}
