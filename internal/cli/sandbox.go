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
	dir                string
	config             command.Paths
	masters, workers   int
	rebootTime         command.DurationFlag
	operator           command.Choice
	machineControllers bool
	release            releaseFlag
	platform           command.PlatformFlag
	pools              poolsFlag
	hosts              map[string]sandbox.Host
	original           originalFlags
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
	if len(f.config) > 0 {
		file, err := a.ReadOneChange(ctx, f.config...)
		if err != nil {
			return opts, err
		}
		if opts.Cluster, err = rehearsal.Configured(opts.Cluster, file); err != nil {
			return opts, err
		}
	}
	if f.original.given() {
		if err := a.copyOriginal(ctx, f.original, &opts); err != nil {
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
			"  cnoctl sandbox --dir /tmp/sandbox --from-context prod    # a copy of that cluster\n" +
			"  cnoctl --kubeconfig /tmp/sandbox/kubeconfig status    # in another terminal",
		Args: cobra.NoArgs,
	}
	cmd.RunE = a.Run(func(ctx context.Context, _ []string) error {
		if err := flags.original.check(cmd.Flags()); err != nil {
			return err
		}
		switch {
		case cmd.Flags().Changed("operator"):
		case flags.original.given():
			flags.operator.Value = "" // the original's
		default:
			flags.operator.Value = rehearsal.DefaultOperator(sandbox.Options{Version: string(flags.release)})
		}
		return a.sandbox(ctx, flags)
	})
	cmd.Flags().StringVar(&flags.dir, "dir", "", "folder for the kubeconfig and the operator's log")
	cmd.Flags().Var(&flags.config, "config",
		"network configuration to install: either Network object, a patch or an install-config; may be a folder, and may be repeated")
	cmd.Flags().IntVar(&flags.masters, "masters", flags.masters, "number of control-plane nodes")
	cmd.Flags().IntVar(&flags.workers, "workers", flags.workers, "number of worker nodes")
	cmd.Flags().Var(&flags.rebootTime, "reboot-time", "how long a node takes to reboot; other delays scale with it")
	cmd.Flags().Var(&flags.operator, "operator", "native is cnoctl's own operator, and stock-model simulates OpenShift's; unless given, it is stock-model before 4.15, and in a copy the original's")
	cmd.Flags().Var(&flags.release, "release", "the OpenShift release to imitate, from 4.11 to 4.22 (default 4.22)")
	cmd.Flags().Var(&flags.platform, "platform",
		"the platform, such as AWS, BareMetal or VSphere (default that of --config, or None)")
	cmd.Flags().Var(flags.pools, "pool", "a custom MachineConfigPool and its number of nodes; may be repeated")
	cmd.Flags().BoolVar(&flags.machineControllers, "machine-controllers", true,
		"simulate the Machine Config Operator's template, render and node controllers")
	flags.original.addTo(cmd.Flags())
	addHostFlags(cmd.Flags(), flags.hosts)
	cobra.CheckErr(cmd.MarkFlagRequired("dir"))
	cmd.AddCommand(a.sandboxFaultCommand(), a.sandboxHealCommand(), a.sandboxReportCommand())
	return cmd
}

func (a *app) sandbox(ctx context.Context, flags *sandboxFlags) error {
	opts, err := a.rehearsalOptions(ctx, flags)
	if err != nil {
		return err
	}
	a.describeCopy(opts)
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
	// LeftOut says how a copy differs from its original.
	LeftOut []string `json:"leftOut,omitempty"`
}

func (a *app) serveSandbox(ctx context.Context, r *rehearsal.Rehearsal, opts rehearsal.Options) (err error) {
	if err := r.StartOperator(ctx); err != nil {
		return err
	}
	if opts.Operator != rehearsal.None {
		if err := r.Await(ctx, rehearsal.Installed); err != nil {
			return err
		}
	}
	if err := r.FinishCopy(ctx); err != nil {
		return err
	}
	stopDrills, err := r.ServeDrills()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stopDrills()) }()
	ready := sandboxResult{Ready: true, Kubeconfig: r.Server.Kubeconfig}
	if opts.Copy != nil {
		ready.LeftOut = opts.Copy.LeftOut
	}
	nodes := len(r.Cluster.Machines())
	err = a.Result(ready, func(w io.Writer) {
		terminal.Line(w, "ready: %s, operator %s, kubeconfig %s", terminal.Count(nodes, "node"), opts.Operator, ready.Kubeconfig)
	})
	if err != nil {
		return err
	}
	r.FollowViolations(ctx, func(violation string) { terminal.Line(a.Err, "violation: %s", violation) })
	violations := r.Cluster.Violations()
	terminal.Line(a.Err, "stopping: the simulator saw %s and %s", terminal.Count(r.TotalReboots(), "reboot"),
		terminal.Count(len(violations), "violation"))
	terminal.Lines(a.Err, "  ", violations)
	return nil
}
