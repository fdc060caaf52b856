package podcommands

import (
	"github.com/spf13/cobra"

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
