//go:build linux

package lab

import (
	"fmt"
	"net"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

// Sizes is the largest packet that an endpoint takes, by its interface, and sends, by its routes.
type Sizes struct{ Accepts, Sends int }

// Steady is the sizes of an endpoint outside a migration.
func Steady(mtu int) Sizes { return Sizes{mtu, mtu} }

// Migrating is the sizes of an endpoint between two MTUs, in either direction.
func Migrating(from, to int) Sizes { return Sizes{Accepts: max(from, to), Sends: min(from, to)} }

// Endpoint is a host or a pod, as far as a flow goes: a namespace and one address in it, of either family.
type Endpoint struct {
	Namespace
	Address net.IP
	// Node may be left out where each node has one endpoint of a kind.
	Node string
	// Sizes names its flows in a Tally. Unless Sends is zero, a flow fails if the kernel disagrees with it.
	Sizes
}

func (e *Endpoint) isIPv6() bool { return e.Address.To4() == nil }

// ReadSizes asks the kernel what the endpoint takes and sends on its way to a peer.
func (e *Endpoint) ReadSizes(peer net.IP) (sizes Sizes, err error) {
	err = e.Do(func() error {
		routes, err := netlink.RouteGet(peer)
		if err != nil {
			return err
		}
		link, err := netlink.LinkByIndex(routes[0].LinkIndex)
		if err != nil {
			return err
		}
		if sizes = Steady(link.Attrs().MTU); routes[0].MTU != 0 {
			sizes.Sends = routes[0].MTU
		}
		return nil
	})
	return sizes, err
}

// Cable is a veth pair from a port in one namespace to a device in another.
type Cable struct {
	// From holds the end named Port.
	From    Namespace
	Port    string
	PortMTU int
	// Device is the end in the endpoint.
	Device string
}

// Lay makes the cable to an endpoint, whose end is up and has its MAC and MTU, but no address yet.
func (c Cable) Lay(to *Endpoint) error {
	veth := &netlink.Veth{
		LinkAttrs: Attributes(c.Port, c.PortMTU), PeerName: c.Device, PeerMTU: uint32(to.Accepts), PeerTxQLen: -1,
		PeerHardwareAddr: MACOf(to.Address), PeerNamespace: netlink.NsFd(to.Fd()),
	}
	if err := c.From.Do(func() error { return netlink.LinkAdd(veth) }); err != nil {
		return fmt.Errorf("cabling %s: %w", to.Address, err)
	}
	return to.Do(
		// A veth passes TCP's offloaded super-packets whatever their segments' size.
		func() error { return netlink.LinkSetGSOMaxSegs(Named(c.Device), 1) },
		func() error { return SetUp(c.Device) },
	)
}

// JoinBridge makes the cable's port part of the Linux bridge beside it.
func (c Cable) JoinBridge() error {
	return c.From.Do(func() error { return JoinBridge(Named(c.Port)) })
}

// Cut removes the cable at once; the kernel takes its time over a namespace that is only closed.
func (c Cable) Cut() error { return c.From.Do(func() error { return netlink.LinkDel(Named(c.Port)) }) }

// Configure gives a device the endpoint's address, and a default route that sends no more than it should.
// Without a gateway, every address is a neighbour.
func (e *Endpoint) Configure(device string, gateway net.IP) error {
	return e.configure(device, netlink.NewIPNet(e.Address).Mask, e.defaultRoute(gateway))
}

// AddDefaultRoute makes every address a neighbour of an endpoint that has joined its subnet.
func (e *Endpoint) AddDefaultRoute(device string) error {
	return e.addRoute(device, e.defaultRoute(nil))
}

func (e *Endpoint) defaultRoute(gateway net.IP) *netlink.Route {
	everywhere := &net.IPNet{IP: net.IPv4zero, Mask: net.CIDRMask(0, 32)}
	if e.isIPv6() {
		everywhere = &net.IPNet{IP: net.IPv6zero, Mask: net.CIDRMask(0, 128)}
	}
	if gateway != nil {
		return &netlink.Route{Dst: everywhere, Gw: gateway, Flags: int(netlink.FLAG_ONLINK)}
	}
	return &netlink.Route{Dst: everywhere, Scope: netlink.SCOPE_LINK}
}

// JoinSubnet is Configure for an endpoint that reaches its own subnet and nothing else.
func (e *Endpoint) JoinSubnet(device string, mask net.IPMask) error {
	return e.configure(device, mask, &netlink.Route{Dst: &net.IPNet{IP: e.Address.Mask(mask), Mask: mask}, Scope: netlink.SCOPE_LINK})
}

func (e *Endpoint) configure(device string, mask net.IPMask, route *netlink.Route) error {
	// Without NODAD, an IPv6 address could not be used for a second or two.
	address := &netlink.Addr{IPNet: &net.IPNet{IP: e.Address, Mask: mask}, Flags: unix.IFA_F_NODAD | unix.IFA_F_NOPREFIXROUTE}
	if err := e.Do(func() error { return netlink.AddrAdd(Named(device), address) }); err != nil {
		return err
	}
	return e.addRoute(device, route)
}

func (e *Endpoint) addRoute(device string, route *netlink.Route) error {
	if e.Sends != e.Accepts {
		route.MTU = e.Sends
	}
	return e.Do(func() error {
		link, err := netlink.LinkByName(device)
		if err != nil {
			return err
		}
		route.LinkIndex = link.Attrs().Index
		return netlink.RouteAdd(route)
	})
}

// AddNeighbour tells the endpoint the MAC of an address. Otherwise ARP, having failed while
// that peer was down, would hold up its first packets.
func (e *Endpoint) AddNeighbour(device string, address net.IP) error {
	return e.Do(func() error {
		link, err := netlink.LinkByName(device)
		if err != nil {
			return err
		}
		return netlink.NeighSet(&netlink.Neigh{
			LinkIndex: link.Attrs().Index, State: netlink.NUD_PERMANENT, IP: address, HardwareAddr: MACOf(address),
		})
	})
}
