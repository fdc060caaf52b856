package preflight

import (
	"context"
	"encoding/json"
	"fmt"
	"net/netip"

	corev1 "k8s.io/api/core/v1"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/names"
)

// primaryAddresses is where OVN-Kubernetes notes a node's addresses with their masks.
const primaryAddresses = ovnGroup + "/node-primary-ifaddr"

// Clash is a new range that overlaps what some nodes use.
type Clash struct {
	Range config.Range
	Nodes []string
}

func (g *gatherer) forRanges(ctx context.Context) error {
	plan := g.scope.Plan
	// A third party's pods may rightly live on the nodes' network.
	if plan.From == nil || config.ThirdParty(plan.Goal()) {
		return nil
	}
	added := config.NewRanges(plan.Goal(), plan.From)
	if len(added) == 0 {
		return nil
	}
	// The cache keeps no addresses.
	var nodes corev1.NodeList
	if err := g.cluster.Live.List(ctx, &nodes); err != nil {
		return fmt.Errorf("listing the nodes: %w", err)
	}
	g.Clashes = clashes(added, nodes.Items)
	if !config.MovesMasquerade(plan.Goal(), plan.From) {
		return nil
	}
	networks, err := g.listUserDefinedNetworks(ctx)
	for _, network := range networks {
		g.UnderMasquerade = append(g.UnderMasquerade, network.name)
	}
	return err
}

func clashes(added []config.Range, nodes []corev1.Node) (found []Clash) {
	for _, each := range added {
		clash := Clash{Range: each}
		for i := range nodes {
			for _, used := range rangesOf(&nodes[i]) {
				if used.Overlaps(each.Prefix) {
					clash.Nodes = append(clash.Nodes, fmt.Sprintf("%s (%s)", nodes[i].Name, used))
					break
				}
			}
		}
		if len(clash.Nodes) > 0 {
			found = append(found, clash)
		}
	}
	return found
}

// rangesOf returns a node's addresses and, where they are known, its subnets.
func rangesOf(node *corev1.Node) (used []netip.Prefix) {
	var primary struct{ IPv4, IPv6 netip.Prefix }
	if err := json.Unmarshal([]byte(node.Annotations[primaryAddresses]), &primary); err == nil {
		used = append(used, primary.IPv4, primary.IPv6)
	}
	for _, address := range node.Status.Addresses {
		if ip, err := netip.ParseAddr(address.Address); err == nil {
			used = append(used, netip.PrefixFrom(ip, ip.BitLen()))
		}
	}
	return used
}

func ranges(f Facts) (found []Finding) {
	for _, clash := range f.Clashes {
		found = append(found, Finding{Blocker, names.CauseRangeInUse,
			fmt.Sprintf("%s (%s) overlaps the network of %s", clash.Range.Prefix, clash.Range.Field, names.Counted("node", clash.Nodes)),
			"choose a range that the hosts do not use: oc get nodes -o wide"})
	}
	if len(f.UnderMasquerade) > 0 {
		found = append(found, Finding{Blocker, names.CauseRangeInUse,
			"the masquerade subnet cannot move while it gives addresses to " + names.Counted("user-defined network", f.UnderMasquerade),
			"keep that subnet, or first delete those networks: oc get userdefinednetworks,clusteruserdefinednetworks -A"})
	}
	return found
}
