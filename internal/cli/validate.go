package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/spf13/cobra"

	"github.com/cnoctl/cnoctl/internal/cli/ui"
	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/configfile"
)

// offlineFlags stand in for a cluster.
type offlineFlags struct {
	file, applied string
	hostMTU       mtuFlag
	platform      platformFlag
}

func (f *offlineFlags) addTo(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().StringVar(&f.applied, "applied", "", "the configuration now in force: a bare spec, or a dump of ConfigMap applied-cluster or network-addons-workflow")
	cmd.Flags().Var(&f.hostMTU, "host-mtu", "the smallest MTU of the hosts")
	cmd.Flags().Var(&f.platform, "platform", "the cluster's platform, such as None, BareMetal or AWS")
	return cmd
}

// platformFlag is a platform type, in any case.
type platformFlag configv1.PlatformType

func (p *platformFlag) String() string { return string(*p) }
func (*platformFlag) Type() string     { return "name" }

func (p *platformFlag) Set(text string) error {
	known := strings.Fields("AWS Azure BareMetal GCP Libvirt OpenStack None VSphere oVirt IBMCloud KubeVirt EquinixMetal PowerVS AlibabaCloud Nutanix External")
	i := slices.IndexFunc(known, func(name string) bool { return strings.EqualFold(name, text) })
	if i < 0 {
		return fmt.Errorf("must be one of %s", strings.Join(known, ", "))
	}
	*p = platformFlag(known[i])
	return nil
}

// offlineInput is a file with all that is known of its cluster.
type offlineInput struct {
	file    *configfile.File
	applied configfile.Applied
	cluster config.Cluster
}

func (in offlineInput) judge() config.Result { return in.file.JudgeAgainst(in.applied, in.cluster) }

func (a *app) readOffline(ctx context.Context, f *offlineFlags) (in offlineInput, err error) {
	if f.file == "-" && f.applied == "-" {
		return in, &usageError{errors.New("only one of the two files can be standard input")}
	}
	in.cluster = config.Cluster{Platform: configv1.PlatformType(f.platform), HostMTU: uint32(f.hostMTU)}
	if in.file, err = a.readConfigFile(ctx, f.file); err != nil || f.applied == "" {
		return in, err
	}
	if in.applied, err = readFile(ctx, a, f.applied, in.file.ReadApplied); err != nil {
		return in, fmt.Errorf("--applied: %w", err)
	}
	return in, nil
}

func (a *app) validateCommand() *cobra.Command {
	var flags offlineFlags
	cmd := &cobra.Command{
		Use:   "validate -f FILE",
		Short: "Judge a configuration file, with no cluster",
		Long: `Judge a file offline: ok, invalid, unsafe (as a change from --applied) or
incomplete (a fragment with nothing to merge it onto). Anything but ok exits with status 3.`,
		Example: `  cnoctl validate -f network.yaml --host-mtu 1500
  oc -n openshift-network-operator get configmap applied-cluster -o yaml |
    cnoctl validate -f patch.yaml --applied -`,
		Args: cobra.NoArgs,
		RunE: a.run(func(ctx context.Context, _ []string) error {
			in, err := a.readOffline(ctx, &flags)
			if err != nil {
				return err
			}
			result := in.judge()
			if err := a.result(in.withAddons(result), func(w io.Writer) { ui.PrintVerdict(w, result) }); err != nil || result.Verdict == config.OK {
				return err
			}
			return &reportedError{code: exitRefused}
		}),
	}
	addFileFlag(cmd, &flags.file)
	return flags.addTo(cmd)
}
