package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/cnoctl/cnoctl/internal/sandbox"
)

// hostFlag sets one property of the simulated hosts: of all, or of the pool or node named before an equals sign.
type hostFlag struct {
	hosts map[string]sandbox.Host
	value string
	set   func(h *sandbox.Host, value string) error
	// given has the pools and nodes named so far.
	given []string
}

func addHostFlags(flags *pflag.FlagSet, hosts map[string]sandbox.Host) {
	add := func(name, value, usage string, set func(*sandbox.Host, string) error) {
		flags.Var(&hostFlag{hosts: hosts, value: value, set: set}, name, usage)
	}
	add("uplink", "NAME", "the device under br-ex, such as eno1, bond0 or bond0.100 (default eth0)", setUplink)
	add("switch-mtu", "N", "the most that the hosts' switch ports carry (default no limit)",
		func(h *sandbox.Host, value string) error { return parseHostMTU(value, &h.SwitchMTU) })
	add("max-mtu", "N", "the most that the hosts' NICs take (default 9216)",
		func(h *sandbox.Host, value string) error { return parseHostMTU(value, &h.MaxMTU) })
	add("host-network", "KIND", "what sets the hosts' MTU: dhcp, profile or nmstate (default dhcp)", setHostNetwork)
}

func (*hostFlag) String() string { return "" }
func (f *hostFlag) Type() string { return "[POOL=]" + f.value }

func (f *hostFlag) Set(text string) error {
	where, value, named := strings.Cut(text, "=")
	if !named {
		where, value = "", text
	}
	if slices.Contains(f.given, where) {
		return errors.New("is given twice for the same hosts")
	}
	h := f.hosts[where]
	if err := f.set(&h, value); err != nil {
		return err
	}
	if err := h.Validate(); err != nil {
		return err
	}
	f.hosts[where], f.given = h, append(f.given, where)
	return nil
}

func setUplink(h *sandbox.Host, name string) error {
	if name == "" {
		return errors.New("must name a device, such as bond0.100")
	}
	h.Uplink = name
	return nil
}

func parseHostMTU(text string, into *int) error {
	mtu, err := strconv.Atoi(text)
	if err != nil || mtu == 0 {
		return fmt.Errorf("%q is not an MTU, such as 1500", text)
	}
	*into = mtu
	return nil
}

func setHostNetwork(h *sandbox.Host, kind string) error {
	if kind == "" {
		return errors.New("must be dhcp, profile or nmstate")
	}
	h.Setup = sandbox.HostSetup(kind)
	return nil
}
