//go:build linux

package cluster

import (
	"io"
	"net"
	"net/netip"
	"slices"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/cnoctl/cnoctl/test/dataplane/node"
	h "github.com/cnoctl/cnoctl/test/harness"
	"github.com/cnoctl/cnoctl/test/lab"
)

// Switch is the bridge between the nodes, in the test's own network namespace. Its ports have the nodes' names.
const Switch = "bridge"

// webhookAddress is where an API server finds node identity's webhook, on its own master.
const webhookAddress = "127.0.0.1:9743"

// The switch's addresses, all from the ranges for documentation. Gateway is also the API server's,
// and Outside stands for a machine beyond it.
var (
	Gateway  = netip.MustParseAddr("192.0.2.254")
	gateway6 = netip.MustParseAddr("2001:db8::fe")
	Outside  = netip.MustParseAddr("198.51.100.1")
)

// addressOf numbers the nodes from 1, in the gateway's subnet.
func addressOf(name string, gateway netip.Addr) node.Address {
	address := gateway.AsSlice()
	address[len(address)-1] = byte(slices.Index(Nodes, name) + 1)
	own, _ := netip.AddrFromSlice(address)
	return node.Address{Prefix: inSubnet(own), Gateway: gateway}
}

func inSubnet(address netip.Addr) netip.Prefix {
	if address.Is4() {
		return netip.PrefixFrom(address, 24)
	}
	return netip.PrefixFrom(address, 64)
}

func (l *Lab) buildFabric() {
	t := l.owner
	// A bridge would otherwise take the MAC of one of its ports, which come and go.
	bridge := &netlink.Bridge{LinkAttrs: lab.Attributes(Switch, 0)}
	bridge.HardwareAddr = lab.MACOf(Gateway.AsSlice())
	h.Must(t, netlink.LinkAdd(bridge))
	t.Cleanup(func() { h.Must(t, netlink.LinkDel(bridge)) })
	h.Must(t, lab.DisableOffloads(Switch))
	// This limits only the switch's own connections, so a test can narrow a port and leave the API server in reach.
	h.Must(t, netlink.LinkSetMTU(bridge, 1300))
	for _, own := range []netip.Addr{Gateway, gateway6, Outside} {
		address, err := netlink.ParseAddr(inSubnet(own).String())
		h.Must(t, err)
		address.Flags = unix.IFA_F_NODAD
		h.Must(t, netlink.AddrAdd(bridge, address))
	}
}

// forwardWebhook lets the API server, which runs beside the nodes, reach the master's loopback as if it ran there.
func (l *Lab) forwardWebhook() {
	listener, err := net.Listen("tcp", webhookAddress)
	h.Must(l.owner, err)
	l.owner.Cleanup(func() { h.Must(l.owner, listener.Close()) })
	go func() {
		for caller, err := listener.Accept(); err == nil; caller, err = listener.Accept() {
			go func() {
				if webhook, err := l.rack.Dial(Master, webhookAddress); err == nil {
					go relay(webhook, caller)
					relay(caller, webhook)
				}
				_ = caller.Close() // which tells the API server that the webhook is down
			}()
		}
	}()
}

// relay copies until either end fails, and the other end then sees its connection close.
func relay(to, from net.Conn) {
	_, _ = io.Copy(to, from)
	_ = to.Close()
}
