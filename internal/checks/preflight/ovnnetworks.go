package preflight

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/cnoctl/cnoctl/internal/names"
)

// OVNNetwork is one of OVN-Kubernetes' networks beside the default one.
type OVNNetwork struct {
	Name string
	// MTU is 0 if the network takes the cluster's, as ovnkube last read it.
	MTU uint32
	// Routed is set if its pods have routes through a gateway.
	Routed bool
}

func routed(topology, role string) bool {
	return strings.EqualFold(topology, "layer3") || strings.EqualFold(role, "primary")
}

func (n userDefinedNetwork) outline() OVNNetwork {
	topology, _, _ := unstructured.NestedString(n.settings, "topology")
	topology = strings.ToLower(topology)
	role, _, _ := unstructured.NestedString(n.settings, topology, "role")
	mtu, _, _ := unstructured.NestedInt64(n.settings, topology, "mtu")
	return OVNNetwork{Name: n.name, MTU: uint32(mtu), Routed: routed(topology, role)}
}

// cniConfig is an attachment's configuration: one plugin's, or a list of them.
type cniConfig struct {
	Type     string      `json:"type"`
	Topology string      `json:"topology"`
	Role     string      `json:"role"`
	MTU      uint32      `json:"mtu"`
	Plugins  []cniConfig `json:"plugins"`
}

// attachedOVNNetwork reads an attachment as ovnkube does, which goes by a list's first plugin and passes over what it cannot parse.
func attachedOVNNetwork(name, text string) (OVNNetwork, bool) {
	var config cniConfig
	if json.Unmarshal([]byte(text), &config) != nil {
		return OVNNetwork{}, false
	}
	if len(config.Plugins) > 0 {
		config = config.Plugins[0]
	}
	isDefaultNetwork := config.Topology == ""
	return OVNNetwork{Name: name, MTU: config.MTU, Routed: routed(config.Topology, config.Role)},
		config.Type == "ovn-k8s-cni-overlay" && !isDefaultNetwork
}

// ovnNetworks leaves out other plugins' attachments, which depend on the hosts' MTU alone.
func (g *gatherer) ovnNetworks(ctx context.Context) error {
	defined, err := g.listUserDefinedNetworks(ctx)
	if err != nil {
		return err
	}
	for _, network := range defined {
		g.DefinedNetworks = append(g.DefinedNetworks, network.outline())
	}
	list := &unstructured.UnstructuredList{}
	list.SetAPIVersion(attachmentVersion)
	list.SetKind(attachmentList)
	err = g.list(ctx, attachmentResource, list)
	for _, item := range list.Items {
		text, _, _ := unstructured.NestedString(item.Object, "spec", "config")
		network, isOVN := attachedOVNNetwork(path.Join(item.GetNamespace(), item.GetName()), text)
		if isOVN && !slices.ContainsFunc(item.GetOwnerReferences(), isUserDefinedNetwork) {
			g.AttachedNetworks = append(g.AttachedNetworks, network)
		}
	}
	return err
}

func ovnNetworks(f Facts) []Finding {
	return slices.Concat(
		judgeOVNNetworks(f.Live, f.DefinedNetworks, UserDefinedNetwork, "user-defined network",
			"oc get userdefinednetworks,clusteruserdefinednetworks -A -o yaml"),
		judgeOVNNetworks(f.Live, f.AttachedNetworks, SecondaryNetwork, "OVN secondary network",
			"oc get network-attachment-definitions -A -o yaml"),
	)
}

// judgeOVNNetworks rests on two things that a restarted ovnkube does to a new pod, on any of its networks: the link
// gets the cluster's MTU unless the network has its own, and gateway routes get the smaller MTU of a migration.
func judgeOVNNetworks(change LiveChange, networks []OVNNetwork, cause, noun, show string) (found []Finding) {
	var following, tooSmall, apart []string
	smaller := min(change.From, change.To)
	for _, network := range networks {
		switch withMTU := fmt.Sprintf("%s at %d", network.Name, network.MTU); {
		case network.MTU == 0:
			following = append(following, network.Name)
		case network.Routed && network.MTU < smaller:
			tooSmall = append(tooSmall, withMTU)
		default:
			apart = append(apart, withMTU)
		}
	}
	if len(following) > 0 {
		found = append(found, Finding{Blocker, cause,
			"a live change cannot reach the pods on " + names.Counted(noun, following) + ", whose MTU follows the cluster's: " +
				"new pods would get another MTU than the running ones, and large packets between them would be lost",
			ordinaryWay})
	}
	if len(tooSmall) > 0 {
		found = append(found, Finding{Blocker, cause,
			fmt.Sprintf("a pod that starts on %s during a live change would get routes of MTU %d, which its link cannot carry",
				names.Counted(noun, tooSmall), smaller),
			ordinaryWay})
	}
	if len(apart) > 0 {
		found = append(found, Finding{Warning, cause,
			"a live change does not change the MTU set in " + names.Counted(noun, apart),
			"check that each one's MTU is no larger than the pods' will be, unless it is a localnet: " + show})
	}
	return found
}
