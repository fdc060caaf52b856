package mco

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/migrations"
)

// noPodNetwork is in the message of a kubelet that runs, and is NotReady because the network plugin does not.
const noPodNetwork = "NetworkReady=false"

// LacksPodNetwork reports whether a condition shows a kubelet that runs, and waits for the network plugin.
func LacksPodNetwork(c corev1.NodeCondition) bool {
	return c.Type == corev1.NodeReady && c.Status == corev1.ConditionFalse && strings.Contains(c.Message, noPodNetwork)
}

// podNetworkDown finds the nodes that have rebooted for a step of an MTU migration, and on which the plugin does not start.
func (s *Snapshot) podNetworkDown(goal migrations.Machines, good configTest, w Wait) *Block {
	if goal.MTUMigration == nil && !goal.NoMTUMigration {
		return nil
	}
	var down []*node
	for _, p := range s.pools {
		down = append(down, filter(p.members, func(n *node) bool {
			failedInThisStep := good(p, n.desired) && !n.readyChanged.Before(w.Since)
			return n.noPodNetwork && failedInThisStep && w.overdue(n.readyChanged, bootLimit)
		})...)
	}
	if len(down) == 0 {
		return nil
	}
	message := counted("node", nodeNames(down)) + " came back from the reboot with no pod network; " +
		"OVN-Kubernetes does not start while br-ex is too small for the pods' MTU, so most likely "
	if migration := goal.MTUMigration; migration != nil {
		return &Block{PodNetworkDown,
			fmt.Sprintf("%sa device under br-ex does not take MTU %d. Go back, or mend that and reboot the node",
				message, migration.MachineTo),
			"cnoctl abort"}
	}
	return &Block{PodNetworkDown,
		message + "the hosts' MTU did not outlast the migration. No MachineConfig reaches a NotReady node: " +
			"on it, and on the nodes still to reboot, set the MTU of every device under br-ex through DHCP or " +
			"nmcli connection modify PROFILE 802-3-ethernet.mtu N. Then reboot the node, and the workflow goes on",
		fmt.Sprintf("oc -n %s get pods -o wide --field-selector spec.nodeName=%s", names.OVNNamespace, down[0].name)}
}
