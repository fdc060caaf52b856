package cli

import (
	"errors"
	"net/netip"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cnoctl/cnoctl/internal/cli/control"
)

// cidrsFlag is up to max ranges, separated by commas or given one by one.
type cidrsFlag struct {
	list []netip.Prefix
	max  int
}

func (*cidrsFlag) String() string { return "" }
func (*cidrsFlag) Type() string   { return "CIDR" }

func (c *cidrsFlag) Set(text string) error {
	for cidr := range strings.SplitSeq(text, ",") {
		prefix, err := netip.ParsePrefix(strings.TrimSpace(cidr))
		switch {
		case err != nil:
			return errors.New("must be a range such as 10.128.0.0/14 or fd01::/48")
		case len(c.list) == c.max || len(c.list) > 0 && c.list[0].Addr().Is4() == prefix.Addr().Is4():
			return errors.New("has too many ranges")
		}
		c.list = append(c.list, prefix)
	}
	return nil
}

func (a *app) dualStackCommand() *cobra.Command {
	pods, services := cidrsFlag{max: 1}, cidrsFlag{max: 1}
	var hostPrefix uint8
	cmd := a.editCommand(&cobra.Command{
		Use:     "dual-stack --cluster-network CIDR --service-network CIDR",
		Short:   "Add IPv6 to an IPv4 cluster, or IPv4 to an IPv6 cluster",
		Example: "  cnoctl migrate dual-stack --cluster-network fd01::/48 --service-network fd02::/112",
	}, func() control.Change {
		return control.Change{Edit: control.AddFamily(pods.list[0], uint32(hostPrefix), services.list[0])}
	})
	cmd.Flags().Var(&pods, "cluster-network", "the pods' range in the new family")
	cmd.Flags().Var(&services, "service-network", "the Services' range in the new family")
	cmd.Flags().Uint8Var(&hostPrefix, "host-prefix", 0, "the prefix `length` of each node's subnet (default 64 for IPv6, 23 for IPv4)")
	cobra.CheckErr(errors.Join(cmd.MarkFlagRequired("cluster-network"), cmd.MarkFlagRequired("service-network")))
	return cmd
}

func (a *app) singleStackCommand() *cobra.Command {
	return a.editCommand(&cobra.Command{
		Use:     "single-stack",
		Short:   "Remove the second address family",
		Example: "  cnoctl migrate single-stack",
	}, func() control.Change { return control.Change{Edit: control.DropSecondFamily()} })
}

func (a *app) clusterNetworkCommand() *cobra.Command {
	to := cidrsFlag{max: 1}
	cmd := a.editCommand(&cobra.Command{
		Use:     "cluster-network --to CIDR",
		Short:   "Expand the pods' address range, which cannot be undone",
		Example: "  cnoctl migrate cluster-network --to 10.128.0.0/13",
	}, func() control.Change { return control.Change{Edit: control.ExpandPool(to.list[0])} })
	cmd.Flags().Var(&to, "to", "the present range with a shorter prefix")
	cobra.CheckErr(cmd.MarkFlagRequired("to"))
	return cmd
}

func (a *app) subnetsCommand() *cobra.Command {
	join, transit, masquerade := cidrsFlag{max: 2}, cidrsFlag{max: 2}, cidrsFlag{max: 2}
	cmd := a.editCommand(&cobra.Command{
		Use:     "subnets [--join CIDR] [--transit CIDR] [--masquerade CIDR]",
		Short:   "Move the subnets that OVN-Kubernetes uses within itself",
		Example: "  cnoctl migrate subnets --join 100.70.0.0/16 --transit 100.90.0.0/16",
	}, func() control.Change {
		return control.Change{Edit: control.SetInternalSubnets(join.list, transit.list, masquerade.list)}
	})
	cmd.Flags().Var(&join, "join", "the join subnet; one for each family at most")
	cmd.Flags().Var(&transit, "transit", "the transit switch subnet; one for each family at most")
	cmd.Flags().Var(&masquerade, "masquerade", "the masquerade subnet; one for each family at most")
	cmd.MarkFlagsOneRequired("join", "transit", "masquerade")
	return cmd
}
