package operator

import (
	"cmp"
	"fmt"
	"log/slog"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/cnoctl/cnoctl/internal/addons"
	"github.com/cnoctl/cnoctl/internal/operator/podcommands"
	"github.com/cnoctl/cnoctl/internal/release"
	"github.com/cnoctl/cnoctl/internal/release/version"
)

// NewCommand returns the operator's command line.
func NewCommand(getenv func(string) string) *cobra.Command {
	root := &cobra.Command{
		Use:          "cluster-network-operator",
		Short:        "Run a cluster's network, with every change an explicit, resumable workflow",
		Example:      "  cluster-network-operator start --dry-run --kubeconfig /tmp/sandbox/kubeconfig",
		Version:      version.String(),
		SilenceUsage: true,
	}
	root.AddCommand(newStartCommand(getenv))
	root.AddCommand(podcommands.All(getenv)...)
	return root
}

func newStartCommand(getenv func(string) string) *cobra.Command {
	opts := Options{
		Identity: cmp.Or(getenv("POD_NAME"), string(uuid.NewUUID())),
		Release:  release.From(getenv),
		Addons:   addons.ReleaseFrom(getenv),
		Registry: metrics.Registry,
	}
	var kubeconfig, apiServerFile string
	var dryRun bool
	cmd := &cobra.Command{
		Use:     "start",
		Short:   "Run the operator",
		Example: "  POD_NAME=desk cluster-network-operator start --kubeconfig /tmp/sandbox/kubeconfig",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			opts.Log = logr.FromSlogHandler(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
			log.SetLogger(opts.Log)
			klog.SetLogger(opts.Log)
			// Never the default kubeconfig: an operator must not land on a cluster by accident.
			config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
			if err != nil {
				return fmt.Errorf("no cluster to run in; outside one, pass --kubeconfig: %w", err)
			}
			if apiServerFile != "" {
				if config.Host, err = apiServerFrom(apiServerFile); err != nil {
					return err
				}
			}
			if dryRun {
				return DryRun(cmd.Context(), config, opts.Release, cmd.OutOrStdout())
			}
			opts.Image = getenv("NETWORK_OPERATOR_IMAGE")
			// Outside a pod, this machine's CAs must not become the cluster's unless the flag says so.
			if kubeconfig == "" {
				opts.SystemCABundle = cmp.Or(opts.SystemCABundle, getenv("SSL_CERT_FILE"), imageCABundle)
			}
			return Run(cmd.Context(), config, opts)
		},
	}
	cmd.Flags().StringVar(&kubeconfig, "kubeconfig", getenv("KUBECONFIG"),
		"kubeconfig to use when running outside the cluster")
	cmd.Flags().StringVar(&apiServerFile, "api-server-env-file", "",
		"file whose KUBERNETES_SERVICE_HOST and KUBERNETES_SERVICE_PORT replace the API server's address")
	cmd.Flags().StringVar(&opts.SystemCABundle, "system-ca-bundle", "",
		"file of public CAs for the cluster to trust (default: the image's; with --kubeconfig, none)")
	cmd.Flags().BoolVar(&opts.DriveStock, "drive-stock", false,
		"run beside the stock operator, and only carry out what cnoctl and NetworkChange objects ask for")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "list what taking over from the stock operator would change, and exit")
	cmd.Flags().BoolVar(&opts.AddonsOnly, "addons-only", false,
		"deploy the add-ons of a NetworkAddonsConfig, and leave the network alone (always so on plain Kubernetes)")
	cmd.MarkFlagsMutuallyExclusive("dry-run", "drive-stock", "addons-only")
	cmd.Flags().StringVar(&opts.MetricsAddress, "metrics-bind-address", "127.0.0.1:9104",
		`address of the Prometheus endpoint, or "0" for none`)
	cmd.Flags().StringVar(&opts.MetricsCertDir, "metrics-cert-dir", "",
		"folder with tls.crt and tls.key: serve metrics over TLS, to clients that may get /metrics (default: plain HTTP, to anyone)")
	cmd.Flags().StringVar(&opts.ProbeAddress, "health-probe-bind-address", "127.0.0.1:9109",
		`address of /healthz and /readyz, or "0" for none`)
	return cmd
}
