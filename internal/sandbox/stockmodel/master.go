package stockmodel

import (
	"maps"
	"strconv"

	operv1 "github.com/openshift/api/operator/v1"
)

const masterName = "ovnkube-master"

// renderCentralOVN renders the workloads of a release before 4.14, whose databases run in
// a DaemonSet on the masters. It has no script library, and the join subnet is in no pod template.
func (r *rendering) renderCentralOVN(spec *operv1.NetworkSpec, encrypt bool, flows string) {
	ovn, state := spec.DefaultNetwork.OVNKubernetesConfig, stateAnnotations(spec)
	shared := settings{"GATEWAY_MODE": gatewayMode(ovn), "AUDIT": auditSettings(ovn)}
	master := r.daemonSet(ovnNamespace, masterName, shared.with(settings{"IPSEC": strconv.FormatBool(encrypt)}))
	master.Spec.Template.Spec.NodeSelector[masterLabel] = ""
	node := r.daemonSet(ovnNamespace, nodeName, shared.with(settings{
		"FLOW_COLLECTORS": flows, "GENEVE_PORT": strconv.Itoa(int(*ovn.GenevePort)),
	}))
	for _, annotations := range []map[string]string{
		master.Annotations, master.Spec.Template.Annotations, node.Annotations, node.Spec.Template.Annotations,
	} {
		maps.Copy(annotations, state)
	}
	if !r.hosted {
		r.workloads = append(r.workloads, operand{Object: master})
	}
	r.workloads = append(r.workloads, operand{Object: node, leftAlone: r.nodeAwaitsMaster(state[familyAnnotation])})
}

// nodeAwaitsMaster is nodeAwaitsControlPlane for those releases.
func (f *facts) nodeAwaitsMaster(family string) bool {
	if !exists(f.node) || !exists(f.master) {
		return false
	}
	if f.master.Annotations[familyAnnotation] != family {
		return true
	}
	return f.node.Annotations[familyAnnotation] != family && !isSettled(f.master)
}
