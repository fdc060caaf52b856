package podcommands

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"time"

	"github.com/go-logr/logr"
	checkv1 "github.com/openshift/api/operatorcontrolplane/v1alpha1"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/cnoctl/cnoctl/internal/checks/connectivity"
)

func newCheckTargetCommand() *cobra.Command {
	var address string
	cmd := &cobra.Command{
		Use:     "check-target",
		Short:   "Answer the connectivity checks",
		Example: "  cluster-network-operator check-target --listen 127.0.0.1:8080",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			listener, err := new(net.ListenConfig).Listen(cmd.Context(), "tcp", address)
			if err != nil {
				return err
			}
			return connectivity.Serve(cmd.Context(), listener, connectivity.Answer())
		},
	}
	cmd.Flags().StringVar(&address, "listen", ":8080", "address to answer on")
	return cmd
}

func newCheckEndpointsCommand(getenv func(string) string) *cobra.Command {
	var address, kubeconfig string
	cmd := &cobra.Command{
		Use:     "check-endpoints",
		Short:   "Check that the target pods and the API servers can be reached from this pod",
		Example: "  POD_NAMESPACE=openshift-network-diagnostics cluster-network-operator check-endpoints --kubeconfig /tmp/sandbox/kubeconfig",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			namespace := getenv("POD_NAMESPACE")
			if namespace == "" {
				return errors.New("POD_NAMESPACE must name the namespace of the target pods")
			}
			logger := logr.FromSlogHandler(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
			log.SetLogger(logger)
			api, err := connectPod(kubeconfig)
			if err != nil {
				return err
			}
			if err := checkv1.Install(api.Scheme()); err != nil {
				return err
			}
			listener, err := new(net.ListenConfig).Listen(cmd.Context(), "tcp", address)
			if err != nil {
				return err
			}
			discover := func(ctx context.Context) (connectivity.Targets, error) {
				return connectivity.Discover(ctx, api, namespace)
			}
			pod := cmp.Or(getenv("POD_NAME"), "network-check-source")
			checker := connectivity.NewChecker(api, namespace, pod, discover, time.Now)
			group, ctx := errgroup.WithContext(cmd.Context())
			group.Go(func() error { return connectivity.Serve(ctx, listener, checker.Handler()) })
			checker.Run(ctx, logger)
			return group.Wait()
		},
	}
	cmd.Flags().StringVar(&address, "listen", ":17698", "address of /metrics and /healthz")
	cmd.Flags().StringVar(&kubeconfig, "kubeconfig", "", "kubeconfig to use when running outside the cluster")
	return cmd
}
