//go:build packets && linux

package packets_test

import (
	"fmt"
	"net"
	"os"
	"runtime"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

// namespace is a network namespace, which lasts while its file is open.
type namespace struct{ *os.File }

// onOwnThread runs work on a thread that ends with it, so no other goroutine inherits its namespace.
func onOwnThread(work func() error) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		done <- work()
	}()
	return <-done
}

func newNamespace() (ns namespace, err error) {
	err = onOwnThread(func() (err error) {
		if err = unix.Unshare(unix.CLONE_NEWNET); err == nil {
			ns.File, err = os.Open("/proc/thread-self/ns/net")
		}
		return err
	})
	return ns, err
}

// do runs steps inside the namespace, up to the first error. Sockets and processes that they make stay in it.
func (ns namespace) do(steps ...func() error) error {
	return onOwnThread(func() error {
		if err := unix.Setns(int(ns.Fd()), unix.CLONE_NEWNET); err != nil {
			return err
		}
		for i, step := range steps {
			if err := step(); err != nil {
				return fmt.Errorf("step %d: %w", i+1, err)
			}
		}
		return nil
	})
}

func attributes(name string, mtu int) netlink.LinkAttrs {
	attrs := netlink.NewLinkAttrs()
	attrs.Name, attrs.MTU, attrs.Flags = name, mtu, net.FlagUp
	return attrs
}

// sizes is the largest packet that an endpoint takes, by its interface, and sends, by its routes.
type sizes struct{ accepts, sends int }

// endpoint is a host or a pod: a namespace with one cable to a bridge in another.
type endpoint struct {
	namespace
	address net.IP
	sizes
	// bridgeIn holds the cable's other end, which is named port.
	bridgeIn namespace
	port     string
}

const bridgeName = "bridge"

func addBridge() error {
	return netlink.LinkAdd(&netlink.Bridge{LinkAttrs: attributes(bridgeName, 0)})
}

func joinBridge(link netlink.Link) error {
	return netlink.LinkSetMaster(link, &netlink.Bridge{LinkAttrs: attributes(bridgeName, 0)})
}

// macOf keeps an address's MAC the same across reboots.
func macOf(address net.IP) net.HardwareAddr { return append(net.HardwareAddr{2, 0}, address.To4()...) }

// plugIn makes an endpoint whose every route leads out of device.
func plugIn(bridgeIn namespace, portMTU int, device string, address net.IP, s sizes) (*endpoint, error) {
	ns, err := newNamespace()
	if err != nil {
		return nil, err
	}
	e := &endpoint{namespace: ns, address: address, sizes: s, bridgeIn: bridgeIn, port: address.String()}
	cable := &netlink.Veth{
		LinkAttrs: attributes(e.port, portMTU), PeerName: device, PeerMTU: uint32(s.accepts), PeerTxQLen: -1,
		PeerHardwareAddr: macOf(address), PeerNamespace: netlink.NsFd(ns.Fd()),
	}
	if err := bridgeIn.do(func() error { return netlink.LinkAdd(cable) }, func() error { return joinBridge(cable) }); err != nil {
		return nil, fmt.Errorf("cabling %s: %w", address, err)
	}
	var link netlink.Link
	route := &netlink.Route{Dst: &net.IPNet{IP: net.IPv4zero, Mask: net.CIDRMask(0, 32)}, Scope: netlink.SCOPE_LINK}
	if s.sends != s.accepts {
		route.MTU = s.sends
	}
	return e, ns.do(
		func() (err error) { link, err = netlink.LinkByName(device); return err },
		// A veth passes TCP's offloaded super-packets whatever their segments' size.
		func() error { return netlink.LinkSetGSOMaxSegs(link, 1) },
		func() error { return netlink.AddrAdd(link, &netlink.Addr{IPNet: netlink.NewIPNet(address)}) },
		func() error { return netlink.LinkSetUp(link) },
		func() error { route.LinkIndex = link.Attrs().Index; return netlink.RouteAdd(route) },
	)
}

// unplug cuts the cable at once; the kernel takes its time over the namespace.
func (e *endpoint) unplug() error {
	return e.bridgeIn.do(func() error { return netlink.LinkDel(&netlink.Veth{LinkAttrs: attributes(e.port, 0)}) }, e.Close)
}
