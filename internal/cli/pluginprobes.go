package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/cnoctl/cnoctl/internal/checks/connectivity"
	"github.com/cnoctl/cnoctl/internal/checks/plugincheck"
	"github.com/cnoctl/cnoctl/internal/checks/pluginprobe"
	"github.com/cnoctl/cnoctl/internal/cli/offline"
)

func (a *app) probesCommand() *cobra.Command {
	var options plugincheck.ProbeOptions
	cmd := &cobra.Command{
		Use:   "probes --image IMAGE",
		Short: "Print the pods that test a plugin's traffic, for you to create",
		Long: `Print three namespaces with nine small pods on two nodes, and write nothing. Create them as a
cluster administrator. The clients finish within two minutes of starting, and for a day
cnoctl check plugin then judges by what they saw.`,
		Example: `  cnoctl check plugin probes --image "$IMAGE" --outside example.com:443 --interfaces 'cali*' | oc apply -f -
  cnoctl check plugin -n example-plugin
  oc delete namespaces -l ` + plugincheck.ProbeLabel,
		Args:    cobra.NoArgs,
		PreRunE: func(cmd *cobra.Command, _ []string) error { return checkProbeOptions(cmd, options) },
		RunE: a.Run(func(ctx context.Context, _ []string) error {
			session, err := a.open(ctx)
			if err != nil {
				return err
			}
			objects, err := plugincheck.Probes(ctx, session.Cluster.Live, options)
			if err != nil {
				return err
			}
			return offline.PrintObjects(a.Console, objects)
		}),
	}
	cmd.Flags().StringVar(&options.Image, "image", "", "an image with cnoctl, such as the one that make dist builds")
	cmd.Flags().StringVar(&options.Outside, "outside", "", "a HOST:PORT beyond the cluster that pods should reach by TCP")
	cmd.Flags().StringSliceVar(&options.Interfaces, "interfaces", nil,
		"the names of the plugin's interfaces on a host, with * for any text; this makes two pods privileged")
	cobra.CheckErr(cmd.MarkFlagRequired("image"))
	cmd.AddCommand(a.probeServeCommand(), a.probeTryCommand())
	return cmd
}

var (
	imageName        = regexp.MustCompile(`^[\w][\w.:/@\[\]-]*$`)
	interfacePattern = regexp.MustCompile(`^[\w.*?-]{1,15}$`)
)

// checkProbeOptions also keeps out $(NAME), which the kubelet would expand in a pod's arguments.
func checkProbeOptions(cmd *cobra.Command, options plugincheck.ProbeOptions) error {
	if cmd.Flags().Changed("image") && !imageName.MatchString(options.Image) {
		return fmt.Errorf("--image: %q is not the name of an image", options.Image)
	}
	for _, pattern := range options.Interfaces {
		if !interfacePattern.MatchString(pattern) {
			return fmt.Errorf("--interfaces: %q is not an interface's name, or a pattern such as cali*", pattern)
		}
	}
	if options.Outside == "" {
		return nil
	}
	host, port, _ := net.SplitHostPort(options.Outside) // both are empty on an error
	number, err := strconv.ParseUint(port, 10, 16)
	validPort := err == nil && number != 0
	validHost := net.ParseIP(host) != nil || len(validation.IsDNS1123Subdomain(host)) == 0
	if !validHost || !validPort {
		return fmt.Errorf("--outside: %q is not a HOST:PORT, such as example.com:443", options.Outside)
	}
	return nil
}

func (a *app) probeServeCommand() *cobra.Command {
	var address string
	cmd := &cobra.Command{
		Use: "serve --listen ADDRESS", Short: "Answer probes; runs in a pod", Hidden: true, Args: cobra.NoArgs,
		RunE: a.Run(func(ctx context.Context, _ []string) error {
			listener, err := net.Listen("tcp", address)
			if err != nil {
				return err
			}
			return connectivity.Serve(ctx, listener, pluginprobe.Answer())
		}),
	}
	cmd.Flags().StringVar(&address, "listen", "", "the address to answer on")
	cobra.CheckErr(cmd.MarkFlagRequired("listen"))
	return cmd
}

func (a *app) probeTryCommand() *cobra.Command {
	var (
		targets    map[string]string
		address    net.IP
		interfaces []string
		reportPath string
	)
	cmd := &cobra.Command{
		Use: "try --target NAME=URL --report FILE", Short: "Try targets and report; runs in a pod", Hidden: true, Args: cobra.NoArgs,
		RunE: a.Run(func(ctx context.Context, _ []string) error {
			report, err := runProbe(ctx, targets, address, interfaces)
			if err != nil {
				return err
			}
			text, err := json.Marshal(report)
			if err != nil {
				return err
			}
			return os.WriteFile(reportPath, text, 0o644)
		}),
	}
	cmd.Flags().StringToStringVar(&targets, "target", nil,
		"a name, and http://HOST:PORT of a probe server or tcp://HOST:PORT of anything")
	cmd.Flags().IPVar(&address, "address", nil, "the pod's own address")
	cmd.Flags().StringSliceVar(&interfaces, "interfaces", nil, "patterns of interfaces to look up in NetworkManager's state")
	cmd.Flags().StringVar(&reportPath, "report", "", "the file to write")
	cobra.CheckErr(cmd.MarkFlagRequired("report"))
	return cmd
}

func runProbe(
	ctx context.Context, targets map[string]string, address net.IP, interfaces []string,
) (report pluginprobe.Report, err error) {
	urls := map[string]*url.URL{}
	for name, text := range targets {
		urls[name], err = url.Parse(text)
		if err != nil || urls[name].Port() == "" {
			return report, fmt.Errorf("target %s: %q is not a URL with a port", name, text)
		}
	}
	prober := pluginprobe.Prober{
		Dial: new(net.Dialer).DialContext, Timeout: 10 * time.Second, Patience: 90 * time.Second, Pause: 2 * time.Second,
	}
	report = pluginprobe.Report{Version: pluginprobe.Version, Address: address.String(), Attempts: prober.Try(ctx, urls)}
	links, err := net.Interfaces()
	if err != nil {
		return report, err
	}
	report.MTU, err = pluginprobe.MTUOf(links, address)
	if err == nil && len(interfaces) > 0 {
		report.Interfaces, err = pluginprobe.Inspect(links, interfaces, os.DirFS(pluginprobe.StateDir))
	}
	if err != nil {
		return report, err
	}
	// A probe that was cut short has seen no failure.
	return report, ctx.Err()
}
