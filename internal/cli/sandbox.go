package cli

import (
	"context"
	"errors"
	"io"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/spf13/cobra"

	"github.com/cnoctl/cnoctl/internal/addons"
	"github.com/cnoctl/cnoctl/internal/cli/command"
	"github.com/cnoctl/cnoctl/internal/cli/rehearsal"
	"github.com/cnoctl/cnoctl/internal/release"
	"github.com/cnoctl/cnoctl/internal/sandbox"
	"github.com/cnoctl/cnoctl/internal/terminal"
)

// sandboxFlags describe a simulated cluster.
type sandboxFlags struct {
	dir, config        string
	masters, workers   int
	rebootTime         command.DurationFlag
	operator           command.Choice
	machineControllers bool
	release            releaseFlag
	platform           command.PlatformFlag
	pools              poolsFlag
	hosts              map[string]sandbox.Host
}

func newSandboxFlags(operators ...string) *sandboxFlags {
	return &sandboxFlags{
		masters: 3, workers: 3, rebootTime: command.DurationFlag(time.Second), machineControllers: true,
		operator: command.Choice{Value: rehearsal.Native, Options: operators}, pools: poolsFlag{},
		hosts: map[string]sandbox.Host{},
	}
}

func (a *app) rehearsalOptions(ctx context.Context, f *sandboxFlags) (rehearsal.Options, error) {
	opts := rehearsal.Options{
		Server: sandbox.ServerOptions{Dir: f.dir, Assets: a.Getenv("KUBEBUILDER_ASSETS"), Log: a.Err},
		Cluster: sandbox.Options{
			Masters: f.masters, Workers: f.workers, RebootTime: time.Duration(f.rebootTime),
			NoMachineControllers: !f.machineControllers,
			Version:              string(f.release), Platform: configv1.PlatformType(f.platform), Pools: f.pools,
			Hosts: f.hosts,
		},
		Operator: f.operator.Value,
		Release:  release.From(a.Getenv),
		Addons:   addons.ReleaseFrom(a.Getenv),
	}
	if f.masters < 1 || f.rebootTime == 0 {
		return opts, &command.UsageError{Err: errors.New("--masters and --reboot-time must be above zero")}
	}
	if f.config != "" {
		file, err := a.ReadConfigFile(ctx, f.config)
		if err != nil {
			return opts, err
		}
		if opts.Cluster, err = rehearsal.Configured(opts.Cluster, file); err != nil {
			return opts, err
		}
	}
	if err := opts.Validate(); err != nil {
		return opts, &command.UsageError{Err: err}
	}
	return opts, nil
}

func (a *app) sandboxCommand() *cobra.Command {
	flags := newSandboxFlags(rehearsal.Native, rehearsal.StockModel, rehearsal.None)
	cmd := &cobra.Command{
		Use:   "sandbox --dir DIR",
		Short: "Run a simulated cluster to rehearse on",
		Long: `Run a real API server on loopback, with simulated nodes, workloads and Machine
Config Operator. It writes DIR/kubeconfig, prints a line starting "ready", and
cleans up when interrupted.`,
		Example: "  cnoctl sandbox --dir /tmp/sandbox\n" +
			"  cnoctl --kubeconfig /tmp/sandbox/kubeconfig status    # in another terminal",
		Args: cobra.NoArgs,
	}
	cmd.RunE = a.Run(func(ctx context.Context, _ []string) error {
		if !cmd.Flags().Changed("operator") {
			flags.operator.Value = rehearsal.DefaultOperator(sandbox.Options{Version: string(flags.release)})
		}
		return a.sandbox(ctx, flags)
	})
	cmd.Flags().StringVar(&flags.dir, "dir", "", "folder for the kubeconfig and the operator's log")
	cmd.Flags().StringVar(&flags.config, "config", "",
		"network configuration to install: either Network object, a patch or an install-config")
	cmd.Flags().IntVar(&flags.masters, "masters", flags.masters, "number of control-plane nodes")
	cmd.Flags().IntVar(&flags.workers, "workers", flags.workers, "number of worker nodes")
	cmd.Flags().Var(&flags.rebootTime, "reboot-time", "how long a node takes to reboot; other delays scale with it")
	cmd.Flags().Var(&flags.operator, "operator", "the network operator to run; before 4.15, stock-model unless given")
	cmd.Flags().Var(&flags.release, "release", "the OpenShift release to imitate, from 4.11 to 4.22 (default 4.22)")
	cmd.Flags().Var(&flags.platform, "platform",
		"the platform, such as AWS, BareMetal or VSphere (default that of --config, or None)")
	cmd.Flags().Var(flags.pools, "pool", "a custom MachineConfigPool and its number of nodes; may be repeated")
	cmd.Flags().BoolVar(&flags.machineControllers, "machine-controllers", true,
		"simulate the MCO's template, render and node controllers")
	addHostFlags(cmd.Flags(), flags.hosts)
	cobra.CheckErr(cmd.MarkFlagRequired("dir"))
	return cmd
}

func (a *app) sandbox(ctx context.Context, flags *sandboxFlags) error {
	opts, err := a.rehearsalOptions(ctx, flags)
	if err != nil {
		return err
	}
	r, err := rehearsal.Start(ctx, opts)
	if err != nil {
		return unlessInterrupted(ctx, err)
	}
	return errors.Join(unlessInterrupted(ctx, a.serveSandbox(ctx, r, opts)), r.Stop())
}

// unlessInterrupted drops an error that only comes of being told to stop.
func unlessInterrupted(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil //nolint:nilerr // stopping is what was asked for
	}
	return err
}

type sandboxResult struct {
	Ready      bool   `json:"ready"`
	Kubeconfig string `json:"kubeconfig"`
}

func (a *app) serveSandbox(ctx context.Context, r *rehearsal.Rehearsal, opts rehearsal.Options) error {
	if err := r.StartOperator(ctx); err != nil {
		return err
	}
	if opts.Operator != rehearsal.None {
		if err := r.Await(ctx, rehearsal.Installed); err != nil {
			return err
		}
	}
	ready := sandboxResult{true, r.Server.Kubeconfig}
	nodes := len(r.Cluster.Machines())
	err := a.Result(ready, func(w io.Writer) {
		terminal.Line(w, "ready: %s, operator %s, kubeconfig %s", terminal.Count(nodes, "node"), opts.Operator, ready.Kubeconfig)
	})
	if err != nil {
		return err
	}
	<-ctx.Done()
	violations := r.Cluster.Violations()
	terminal.Line(a.Err, "stopping: the simulator saw %s and %s", terminal.Count(len(r.Cluster.Boots()), "reboot"),
		terminal.Count(len(violations), "violation"))
	for _, violation := range violations {
		terminal.Line(a.Err, "  %s", violation)
	}
	return nil
}
