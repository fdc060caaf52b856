//go:build linux

package scenario

import (
	"net"
	"strconv"

	"k8s.io/apimachinery/pkg/types"

	"github.com/cnoctl/cnoctl/test/lab"
)

// Family is the IP family of a rack's hosts and pods.
type Family string

// The families.
const (
	IPv4 Family = "IPv4"
	IPv6 Family = "IPv6"
)

// address ends in the same four bytes in either family, since they make its MAC.
func (f Family) address(a, b, c, d byte) net.IP {
	if f == IPv4 {
		return net.IPv4(a, b, c, d).To4()
	}
	return net.IP{0: 0xfd, 12: a, b, c, d}
}

// Mask is that of the hosts' subnet, and of each node's pods.
func (f Family) Mask() net.IPMask {
	bits := 8 * len(f.address(0, 0, 0, 0))
	return net.CIDRMask(bits-8, bits)
}

// Node is a machine. Host and Pod are nil while it is down.
type Node struct {
	Name      string
	Family    Family
	Host, Pod *Plugged
	// Plugin is what the node's new pods get.
	Plugin lab.Sizes

	number, podsMade byte
	// pluginPod is the pod of ovnkube-node that was last seen.
	pluginPod types.UID
	// originalMTU is on its disk.
	originalMTU int
	// portMTU, unless zero, is the most that its switch port carries.
	portMTU int
}

// Address is the host's.
func (n *Node) Address() net.IP { return n.Family.address(10, 0, 0, n.number) }

// Gateway is the first address of the subnet of the node's pods.
func (n *Node) Gateway() net.IP { return n.Family.address(10, 128, n.number, 1) }

// Subnet is that of the node's pods.
func (n *Node) Subnet() *net.IPNet {
	return &net.IPNet{IP: n.Gateway().Mask(n.Family.Mask()), Mask: n.Family.Mask()}
}

// ManagementAddress is the last of the subnet, for the host.
func (n *Node) ManagementAddress() net.IP { return n.Family.address(10, 128, n.number, 254) }

// ClusterNetwork holds every node's subnet.
func (f Family) ClusterNetwork() *net.IPNet {
	_, bits := f.Mask().Size()
	return &net.IPNet{IP: f.address(10, 128, 0, 0), Mask: net.CIDRMask(bits-16, bits)}
}

func (n *Node) nextPod() (address net.IP, port string) {
	n.podsMade++
	return n.Family.address(10, 128, n.number, 1+n.podsMade), "pod" + strconv.Itoa(int(n.podsMade))
}

// Plugged is a host with its cable from the fabric, or a pod with its cable from its host.
type Plugged struct {
	*lab.Endpoint
	Cable lab.Cable
}

func plugIn(cable lab.Cable, address net.IP, sizes lab.Sizes) (*Plugged, error) {
	ns, err := lab.NewNamespace()
	if err != nil {
		return nil, err
	}
	p := &Plugged{&lab.Endpoint{Namespace: ns, Address: address, Sizes: sizes}, cable}
	return p, cable.Lay(p.Endpoint)
}
