package live

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/checks/nodetask"
	"github.com/cnoctl/cnoctl/internal/checks/podagent"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/phases"
)

// Admit fails if the cluster would refuse the agent's pods, or a restart of the plugin.
// A change that has begun needs both even to be undone.
func (c *Changer) Admit(ctx context.Context) (phases.Result, error) {
	nodes, err := listLinuxNodes(ctx, c.api)
	if err != nil || len(nodes) == 0 {
		return phases.Result{Message: "a Linux node"}, err
	}
	err = nodetask.Classify(c.tryWrites(ctx, nodes[0]))
	if _, never := errors.AsType[*nodetask.UnavailableError](err); never {
		return phases.Result{Failed: true, Message: "a live change cannot be made here: " + err.Error()}, nil
	}
	if nodetask.Final(err) {
		return agentUnavailable(err), nil
	}
	return phases.Result{Done: true}, err
}

// tryWrites sends as dry runs what a live change writes on one node.
func (c *Changer) tryWrites(ctx context.Context, node corev1.Node) error {
	image, err := nodetask.Image(ctx, c.api)
	if err != nil {
		return err
	}
	if err := c.api.Create(ctx, podagent.Watcher(node, image), client.DryRunAll); client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("trying the agent's pod: %w", err)
	}
	plugins, err := listPlugins(ctx, c.api, client.Limit(1))
	if err != nil || len(plugins) == 0 {
		return err
	}
	if err := c.api.Delete(ctx, &plugins[0], client.DryRunAll); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("trying a restart of %s: %w", names.OVNNode, err)
	}
	return nil
}
