package preflight

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cnoctl/cnoctl/internal/checks/nodetask"
	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/migrations"
)

const ordinaryWay = "change the MTU with reboots, by leaving out --live"

// LiveChange is a change of the MTU of running pods. It is zero for a plan that makes none.
type LiveChange struct{ From, To uint32 }

func liveChangeOf(plan migrations.Plan) LiveChange {
	i := slices.IndexFunc(plan.Steps, beginsLiveChange)
	if i < 0 {
		return LiveChange{}
	}
	return LiveChange{From: config.PodMTU(plan.SpecAfter(i)), To: config.PodMTU(plan.Goal())}
}

// beginsLiveChange is false of the stages that end a change which was cut short. Those must not be refused.
func beginsLiveChange(step migrations.Step) bool {
	return step.Takes(migrations.SetPods) && step.Quiet && !step.Takes(migrations.HoldPools)
}

// EndsLostLiveChange reports whether a plan starts by ending a live change that has lost its workflow, and takes its paused pools over.
func EndsLostLiveChange(plan migrations.Plan) bool {
	i := slices.IndexFunc(plan.Steps, func(step migrations.Step) bool { return step.Takes(migrations.SetPods) })
	return i >= 0 && plan.Steps[i].Takes(migrations.HoldPools)
}

func (c LiveChange) made() bool { return c != LiveChange{} }

func (c LiveChange) rises() bool { return c.To > c.From }

// forPausing reads what keeps the pools from being paused and released. Nothing is drained, so neither
// a budget nor a cordon counts, and nothing need reboot a node that is in no pool.
func (g *gatherer) forPausing(ctx context.Context) error {
	concernsReboots := func(block mco.Block) bool {
		return block.Cause == names.CauseNodeUnavailable || block.Cause == names.CauseNodeInNoPool
	}
	g.Machines = slices.DeleteFunc(g.machines.Obstacles(mco.Wait{Now: g.Now, Left: g.scope.Left}), concernsReboots)
	return g.readVersion(ctx)
}

// forReach reads what has an MTU that a live change cannot set.
func (g *gatherer) forReach(ctx context.Context) error {
	optional := len(g.Forbidden)
	err := readWanted(ctx, []part{{true, g.unreachableNodes}, {true, g.virtualMachines}, {true, g.kataPods}, {true, g.ovnNetworks}})
	g.Forbidden, g.Unseen = g.Forbidden[:optional], slices.Clone(g.Forbidden[optional:])
	return err
}

// offloads reports whether a node's pods have hardware in place of a veth, and a DaemonSet other than ovnkube-node.
func offloads(node corev1.Node) bool {
	return slices.ContainsFunc([]string{"dpu-host", "dpu", "smart-nic"}, func(label string) bool {
		return metav1.HasLabel(node.ObjectMeta, "network.operator.openshift.io/"+label)
	})
}

func (g *gatherer) unreachableNodes(ctx context.Context) error {
	var nodes corev1.NodeList
	if err := g.cluster.Live.List(ctx, &nodes); err != nil {
		return fmt.Errorf("listing the nodes: %w", err)
	}
	for _, node := range nodes.Items {
		switch {
		case node.Labels[corev1.LabelOSStable] == string(corev1.Windows):
			g.WindowsUnreached = append(g.WindowsUnreached, node.Name)
		case offloads(node):
			g.Offloading = append(g.Offloading, node.Name)
		case !nodetask.Ready(node):
			g.NotReady = append(g.NotReady, node.Name)
		}
	}
	return nil
}

func unreachableNodes(f Facts) (found []Finding) {
	if len(f.NotReady) > 0 {
		found = append(found, Finding{Blocker, names.CauseNodeUnavailable,
			"a live change must reach every node, and would wait for " + names.Counted("NotReady node", f.NotReady),
			"bring it back, or delete it if it is gone for good: oc describe node " + f.NotReady[0]})
	}
	if len(f.Offloading) > 0 {
		found = append(found, Finding{Blocker, names.CauseUnsupported,
			"a live change cannot reach the pods on " + names.Counted("node", f.Offloading) + ", whose network runs on a DPU or a smart NIC",
			ordinaryWay})
	}
	return found
}

// windowsUnreached lets the MTU fall, since Linux pods then send Windows nodes less than they did. The routers answer
// a larger packet from there with an ICMP error, as they did before.
func windowsUnreached(f Facts) []Finding {
	if len(f.WindowsUnreached) == 0 {
		return nil
	}
	unreached := "a live change cannot reach " + names.Counted("Windows node", f.WindowsUnreached)
	if f.Live.rises() {
		return []Finding{{Blocker, WindowsNodes,
			fmt.Sprintf("%s, and nothing shows that packets of %d would arrive there", unreached, f.Live.To),
			"check the MTU there yourself, and " + ordinaryWay}}
	}
	return []Finding{{Warning, WindowsNodes, unreached + ", whose pods keep their MTU",
		"make the same change there yourself: oc get nodes -l kubernetes.io/os=windows"}}
}

// unseen refuses, where another change only warns, since nothing later would notice a guest that is cut off.
func unseen(f Facts) []Finding {
	if len(f.Unseen) == 0 {
		return nil
	}
	return []Finding{{Blocker, MissingPermission,
		"nothing shows that a live change would reach every guest and network: listing " + strings.Join(f.Unseen, " and ") + " is forbidden",
		"have list on them granted in all namespaces, or " + ordinaryWay}}
}

// outOfReach lists what a live change passes by.
func outOfReach(f Facts) []Finding {
	return slices.Concat(unseen(f), guests(f), ovnNetworks(f), windowsUnreached(f))
}
