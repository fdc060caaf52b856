//go:build packets && linux

package packets_test

import (
	"errors"
	"net"
	"os/exec"
	"testing"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/cnoctl/cnoctl/test/lab"
	"github.com/cnoctl/cnoctl/test/lab/scenario"
)

// vxlan joins a bridge on each host to all others.
type vxlan struct{ nodes []*scenario.Node }

func newVXLAN(_ testing.TB, nodes []*scenario.Node) scenario.Overlay { return vxlan{nodes} }

func (v vxlan) StartHost(n *scenario.Node, configure func(device string) error) error {
	// The tunnel itself limits nothing: only the pods' and the hosts' sizes count.
	tunnel := &netlink.Vxlan{LinkAttrs: lab.Attributes("tunnel", 65000), VxlanId: 1, SrcAddr: n.Address(), Port: 4789, Learning: true}
	steps := []func() error{
		func() error { return configure(lab.Uplink) },
		lab.AddBridge,
		func() error { return netlink.LinkAdd(tunnel) },
		func() error { return lab.JoinBridge(tunnel) },
		// Linux would split a tunnel packet that is too large, which Geneve under OVN does not.
		exec.Command("bash", "-c", "PATH=$PATH:/usr/sbin:/sbin; ip link set tunnel type vxlan df set").Run,
	}
	for _, peer := range v.nodes {
		if peer == n {
			continue
		}
		steps = append(steps, func() error {
			return netlink.NeighAppend(&netlink.Neigh{
				LinkIndex: tunnel.Index, Family: unix.AF_BRIDGE, Flags: netlink.NTF_SELF, State: netlink.NUD_PERMANENT,
				IP: peer.Address(), HardwareAddr: make(net.HardwareAddr, 6),
			})
		})
	}
	return n.Host.Do(steps...)
}

func (vxlan) AddPod(_ *scenario.Node, pod *scenario.Plugged) error {
	return errors.Join(pod.Cable.JoinBridge(), pod.Configure(pod.Cable.Device, nil))
}

// The kernel's links go with their cables and namespaces.
func (vxlan) RemovePod(*scenario.Node, *scenario.Plugged) error { return nil }
func (vxlan) StopHost(*scenario.Node) error                     { return nil }
