// Package offline holds the commands that need no cluster: validate, render and cluster-network-renderer.
package offline

import (
	"context"
	"errors"
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/spf13/cobra"

	"github.com/cnoctl/cnoctl/internal/cli/command"
	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/configfile"
)

// inputFlags stand in for a cluster.
type inputFlags struct {
	files    command.Paths
	applied  string
	hostMTU  command.MTUFlag
	platform command.PlatformFlag
}

func (f *inputFlags) addTo(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().StringVar(&f.applied, "applied", "",
		"the configuration that the cluster runs now: a spec, or a dump of ConfigMap applied-cluster or network-addons-workflow")
	cmd.Flags().Var(&f.hostMTU, "host-mtu", "the smallest MTU of the hosts")
	cmd.Flags().Var(&f.platform, "platform", "the cluster's platform, such as None, BareMetal or AWS")
	return cmd
}

// input is a file with all that is known of its cluster.
type input struct {
	file    *configfile.File
	applied configfile.Applied
	cluster config.Cluster
}

// judge takes the hosts as a NetworkChange leaves them, if it changes them too.
func (in input) judge() config.Result {
	cluster := in.cluster
	if change := in.file.Change; change != nil && change.Hosts.MTU != 0 {
		cluster.HostMTU = change.Hosts.MTU
	}
	result := in.file.JudgeAgainst(in.applied, cluster)
	result.Warnings = append(result.Warnings, in.file.ObjectWarnings...)
	if faults := in.file.OptionFaults; len(faults) > 0 {
		result.Invalidate(faults...)
	}
	return result
}

func readInput(ctx context.Context, c *command.Console, f *inputFlags) (in input, err error) {
	if slices.Contains(f.files, "-") && f.applied == "-" {
		return in, &command.UsageError{Err: errors.New("only one of the two files can be standard input")}
	}
	in.cluster = config.Cluster{Platform: configv1.PlatformType(f.platform), HostMTU: uint32(f.hostMTU)}
	if in.file, err = c.ReadConfigFile(ctx, f.files...); err != nil {
		return in, err
	}
	if f.applied == "" {
		return in, nil
	}
	if in.applied, err = command.ReadFile(ctx, c, f.applied, in.file.ReadApplied); err != nil {
		return in, fmt.Errorf("--applied: %w", err)
	}
	in.file = in.file.Resolved(in.applied.Network, nil)
	return in, nil
}
