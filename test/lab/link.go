//go:build linux

package lab

import (
	"net"

	"github.com/vishvananda/netlink"
)

// FabricMTU is what the switch between the hosts carries, unless a test narrows a port.
const FabricMTU = 9216

const bridgeName = "bridge"

// Attributes describes a link that is up. An MTU of zero leaves it to the kernel.
func Attributes(name string, mtu int) netlink.LinkAttrs {
	attrs := netlink.NewLinkAttrs()
	attrs.Name, attrs.MTU, attrs.Flags = name, mtu, net.FlagUp
	return attrs
}

// Named stands for the link of that name, in whichever namespace it is used.
func Named(name string) netlink.Link { return &netlink.Device{LinkAttrs: Attributes(name, 0)} }

// SetUp brings a link of the current namespace up.
func SetUp(name string) error { return netlink.LinkSetUp(Named(name)) }

// AddBridge gives the current namespace its one Linux bridge.
func AddBridge() error {
	return netlink.LinkAdd(&netlink.Bridge{LinkAttrs: Attributes(bridgeName, 0)})
}

// JoinBridge makes a link a port of the current namespace's bridge.
func JoinBridge(link netlink.Link) error {
	bridge, err := netlink.LinkByName(bridgeName)
	if err != nil {
		return err
	}
	return netlink.LinkSetMaster(link, bridge)
}

// MACOf keeps an address's MAC the same across reboots. It is made of the last four bytes.
func MACOf(address net.IP) net.HardwareAddr {
	return append(net.HardwareAddr{2, 0}, address.To16()[net.IPv6len-4:]...)
}
