package operator

import (
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/operator/controllers/hostmtu"
)

func newProbeMTUCommand() *cobra.Command {
	var kubeconfig, namespace, name string
	cmd := &cobra.Command{
		Use:     "probe-mtu",
		Short:   "Write the MTU of this machine's default routes to a ConfigMap",
		Example: "  cluster-network-operator probe-mtu --kubeconfig /tmp/sandbox/kubeconfig",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			api, err := connectPod(kubeconfig)
			if err != nil {
				return err
			}
			mtu, err := hostmtu.HostMTU()
			if err != nil {
				return err
			}
			cmd.Println("host MTU:", mtu)
			return hostmtu.Record(cmd.Context(), api, namespace, name, mtu)
		},
	}
	cmd.Flags().StringVar(&kubeconfig, "kubeconfig", "", "kubeconfig to use when running outside the cluster")
	cmd.Flags().StringVar(&namespace, "namespace", names.Namespace, "namespace of the ConfigMap")
	cmd.Flags().StringVar(&name, "name", names.HostMTUConfigMap, "name of the ConfigMap")
	return cmd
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
