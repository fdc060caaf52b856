package render_test

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/cnoctl/cnoctl/internal/names"
)

func TestStaleARPIsDroppedBeforeOVNKubeStarts(t *testing.T) {
	const flow = "add-flow br-ex cookie=0x0305,table=0,priority=499,in_port=7,arp,arp_op=1,actions=drop"
	const patched = `echo eth0; echo patch-br-ex_blue_node-1-to-br-int; echo patch-br-ex_$K8S_NODE-to-br-int`
	for name, c := range map[string]struct {
		bridge, ports string
		flows         int
		first         bool
	}{
		"no bridge":                 {bridge: "false"},
		"the patch port is there":   {bridge: "true", ports: patched, flows: 1, first: true},
		"the patch port comes late": {bridge: "true", ports: `if [[ -f calls-ovnkube && -f calls-sleep ]]; then ` + patched + `; fi`, flows: 1},
		"it never comes":            {bridge: "true", ports: "echo eth0"},
	} {
		pod := newPod(t, objects(t, specWith(t), facts()), nodeContainer)
		pod.fake("ovs-vsctl", `case "$*" in *br-exists*) `+c.bridge+`;; *list-ports*) `+c.ports+`;; *"_$K8S_NODE-to-br-int ofport") echo 7;; esac`)
		pod.fake("ovs-ofctl", `grep -q init-node calls-ovnkube || echo yes >first`)
		pod.run().lastCall("ovnkube")
		calls := pod.calls("ovs-ofctl")
		if len(calls) != c.flows || c.flows > 0 && strings.Join(calls[0], " ") != flow || c.first && pod.read("/first") == "" {
			t.Errorf("%s: added %q; before ovnkube: %q", name, calls, pod.read("/first"))
		}
	}
}

func TestPodsKeepOffTheDPUNodesThatCannotRunThem(t *testing.T) {
	const host, dpu = "network.operator.openshift.io/dpu-host", "network.operator.openshift.io/dpu"
	all := objects(t, everything(t), facts())
	for workload, want := range map[string][]string{
		names.OVNNode: {host, dpu}, "network-metrics-daemon": {host, dpu}, "network-check-target": {host, dpu}, names.IPsecHost: {host},
	} {
		var avoided []string
		for _, term := range all.template(t, workload).Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
			for _, requirement := range term.MatchExpressions {
				if requirement.Operator == corev1.NodeSelectorOpDoesNotExist {
					avoided = append(avoided, requirement.Key)
				}
			}
		}
		if !slices.Equal(avoided, want) {
			t.Errorf("%s avoids %q, want %q", workload, avoided, want)
		}
	}
}
