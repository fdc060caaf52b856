// Package offline holds the commands that need no cluster: validate, render and cluster-network-renderer.
package offline

import (
	"context"
	"errors"
	"fmt"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/spf13/cobra"

	"github.com/cnoctl/cnoctl/internal/cli/command"
	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/configfile"
)

// inputFlags stand in for a cluster.
type inputFlags struct {
	file, applied string
	hostMTU       command.MTUFlag
	platform      command.PlatformFlag
}

func (f *inputFlags) addTo(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().StringVar(&f.applied, "applied", "",
		"the configuration now in force: a bare spec, or a dump of ConfigMap applied-cluster or network-addons-workflow")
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

func (in input) judge() config.Result { return in.file.JudgeAgainst(in.applied, in.cluster) }

func readInput(ctx context.Context, c *command.Console, f *inputFlags) (in input, err error) {
	if f.file == "-" && f.applied == "-" {
		return in, &command.UsageError{Err: errors.New("only one of the two files can be standard input")}
	}
	in.cluster = config.Cluster{Platform: configv1.PlatformType(f.platform), HostMTU: uint32(f.hostMTU)}
	if in.file, err = c.ReadConfigFile(ctx, f.file); err != nil {
		return in, err
	}
	if f.applied == "" {
		return in, nil
	}
	if in.applied, err = command.ReadFile(ctx, c, f.applied, in.file.ReadApplied); err != nil {
		return in, fmt.Errorf("--applied: %w", err)
	}
	return in, nil
}
