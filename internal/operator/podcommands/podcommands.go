// Package podcommands holds the subcommands of the operator's binary that run in pods of their own:
// the MTU prober, and the two ends of the connectivity checks.
package podcommands

import (
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/cluster"
)

// All returns the subcommands.
func All(getenv func(string) string) []*cobra.Command {
	return []*cobra.Command{newProbeMTUCommand(), newCheckTargetCommand(), newCheckEndpointsCommand(getenv)}
}

// connectPod connects a program that normally runs in a pod. It never uses the default kubeconfig.
func connectPod(kubeconfig string) (client.Client, error) {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return nil, fmt.Errorf("no cluster to run in; outside one, pass --kubeconfig: %w", err)
	}
	c, err := cluster.Connect(config)
	if err != nil {
		return nil, err
	}
	return c.Live, nil
}
