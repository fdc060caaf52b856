package control

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/names"
)

// Plugin is where a third-party plugin stands.
type Plugin struct {
	// WaitingFor has a line for each thing that the cluster still needs from the plugin's operator.
	WaitingFor []string `json:"waitingFor"`
}

// addPlugin completes the status of a cluster whose plugin is a third party's.
func (s *Session) addPlugin(ctx context.Context, st *Status, view *cluster.View) error {
	spec := view.Records.Applied
	if spec == nil {
		spec, _ = view.Desired()
	}
	if view.Config == nil || !config.ThirdParty(spec) {
		return nil
	}
	var nodes corev1.NodeList
	if err := s.Cluster.Cached.List(ctx, &nodes); err != nil {
		return fmt.Errorf("listing the nodes: %w", err)
	}
	st.Plugin = &Plugin{WaitingFor: []string{}}
	await := func(format string, args ...any) {
		what := fmt.Sprintf(format, args...)
		st.Plugin.WaitingFor = append(st.Plugin.WaitingFor, fmt.Sprintf("the operator of %s to %s", spec.DefaultNetwork.Type, what))
	}
	if fields := cluster.Unpublished(view.Config); len(fields) > 0 {
		await("publish %s in network.config.openshift.io/cluster", strings.Join(fields, ", "))
	} else {
		st.Network.MTU = uint32(max(view.Config.Status.ClusterNetworkMTU, 0))
		if fields := cluster.Unfollowed(view.Config); len(fields) > 0 {
			await("follow the cluster config's spec, from which its status differs in %s", strings.Join(fields, ", "))
		}
	}
	if waiting := cluster.NodesWithoutNetwork(nodes.Items); len(waiting) > 0 {
		await("bring up the network on %s, unless something else keeps them from being Ready", names.Counted("node", waiting))
	}
	return nil
}

// ruledOutByPlugin returns a command's refusal to edit a third-party plugin's settings. It comes
// before any other: an install that waits for that plugin would otherwise be given as the reason.
func ruledOutByPlugin(view *cluster.View, change Change) error {
	spec, _ := view.Desired()
	if change.file != nil || !config.ThirdParty(spec) {
		return nil
	}
	_, err := change.edited(spec, view.Records.Applied)
	return err
}
