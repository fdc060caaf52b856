//go:build ovn && linux

package ovn_test

import (
	"errors"
	"net"
	"os"
	"testing"

	"github.com/vishvananda/netlink"

	h "github.com/cnoctl/cnoctl/test/harness"
	"github.com/cnoctl/cnoctl/test/lab"
	"github.com/cnoctl/cnoctl/test/lab/scenario"
)

// The bridge that holds a host's address takes the uplink's name, and the cable below it becomes wire.
// cnoctl would refuse to migrate a bridge named br-ex that NetworkManager had not built.
const external, wire = lab.Uplink, "wire"

// ovn gives each node's pods a logical switch, and joins the switches by one distributed router.
type ovn struct {
	central *lab.Daemons
	hosts   map[*scenario.Node]*lab.Daemons
	// warnings are those of all daemons.
	warnings h.Buffer
}

func newOVN(t testing.TB, nodes []*scenario.Node) *ovn {
	o := &ovn{hosts: map[*scenario.Node]*lab.Daemons{}}
	ns, err := lab.NewNamespace()
	h.Must(t, err)
	o.central, err = lab.NewDaemons(ns, &o.warnings)
	h.Must(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the daemons' warnings:\n%s", &o.warnings)
		}
		h.Must(t, errors.Join(o.central.Kill(), ns.Close()))
	})
	h.Must(t, o.central.Serve("ovnnb_db", shared("ovn/ovn-nb.ovsschema")))
	h.Must(t, o.central.Serve("ovnsb_db", shared("ovn/ovn-sb.ovsschema")))
	h.Must(t, o.central.Run("ovn-nbctl", "init -- lr-add router"))
	h.Must(t, o.central.Start("northd", "ovn-northd"))
	for _, n := range nodes {
		h.Must(t, o.central.Run("ovn-nbctl", `ls-add %[1]s
			-- lrp-add router to-%[1]s %[2]s %[3]s
			-- lsp-add %[1]s from-%[1]s -- lsp-set-type from-%[1]s router -- lsp-set-addresses from-%[1]s router
			-- lsp-set-options from-%[1]s router-port=to-%[1]s`,
			n.Name, lab.MACOf(n.Gateway()), &net.IPNet{IP: n.Gateway(), Mask: n.Family.Mask()}))
	}
	return o
}

// StartHost starts from an empty database, so nothing of the last boot can survive.
func (o *ovn) StartHost(n *scenario.Node, configure func(device string) error) error {
	d, err := lab.NewDaemons(n.Host.Namespace, &o.warnings)
	if err != nil {
		return err
	}
	o.hosts[n] = d
	if err := errors.Join(n.Host.Do(deafenUplink), d.Serve("db", shared("openvswitch/vswitch.ovsschema"))); err != nil {
		return err
	}
	err = d.Run("ovs-vsctl", `--no-wait init
		-- set Open_vSwitch . external_ids:system-id=%[1]s external_ids:hostname=%[1]s external_ids:ovn-remote=unix:%[2]s
			external_ids:ovn-encap-type=geneve external_ids:ovn-encap-ip="%[3]s" external_ids:ovn-bridge-datapath-type=netdev
		-- add-br br-int -- set Bridge br-int datapath_type=netdev fail_mode=secure
		-- add-br %[4]s -- set Bridge %[4]s datapath_type=netdev other_config:hwaddr="%[5]s"
		-- set Interface %[4]s mtu_request=%[6]d -- add-port %[4]s %[7]s`,
		n.Name, o.central.Socket("ovnsb_db"), n.Address(), external, lab.MACOf(n.Address()), n.Host.Accepts, wire)
	if err != nil {
		return err
	}
	subnet := &net.IPNet{IP: n.Address().Mask(n.Family.Mask()), Mask: n.Family.Mask()}
	return n.Host.Do(
		// Left to follow the kernel's routes, it empties its copy of them whenever any link comes, goes or
		// changes, and may drop the tunnel's packets until it has read them again. So it is told its one route.
		func() error {
			return d.Start("ovs-vswitchd", "ovs-vswitchd", "--disable-system", "--disable-system-route")
		},
		// This waits until the bridges exist.
		func() error { return d.Run("ovs-vsctl", "set Open_vSwitch . external_ids:booted=true") },
		func() error { return lab.SetUp(external) },
		func() error { return configure(external) },
		func() error { return addRoute(d, subnet, external) },
		func() error { return d.Start("ovn-controller", "ovn-controller") },
	)
}

// addRoute tries until ovs-vswitchd has learnt of the bridge's address, without which it refuses.
func addRoute(d *lab.Daemons, subnet *net.IPNet, bridge string) (err error) {
	h.Poll(func() bool {
		err = d.Run("ovs-appctl", "ovs/route/add %s %s", subnet, bridge)
		return err == nil
	})
	return err
}

// deafenUplink renames the cable, and keeps the kernel from taking its frames, which it sees beside the userspace datapath.
// It would get each packet twice, and one of them without Open vSwitch.
func deafenUplink() error {
	return errors.Join(
		netlink.LinkSetDown(lab.Named(lab.Uplink)),
		netlink.LinkSetName(lab.Named(lab.Uplink), wire),
		netlink.LinkSetHardwareAddr(lab.Named(wire), net.HardwareAddr{2, 0, 0, 0, 0, 0}),
		netlink.LinkSetARPOff(lab.Named(wire)),
		os.WriteFile("/proc/sys/net/ipv6/conf/"+wire+"/disable_ipv6", []byte("1"), 0),
		lab.SetUp(wire),
	)
}

func (o *ovn) StopHost(n *scenario.Node) error {
	d := o.hosts[n]
	if d == nil {
		return nil
	}
	delete(o.hosts, n)
	return d.Kill()
}

func logicalPort(n *scenario.Node, pod *scenario.Plugged) string {
	return n.Name + "-" + pod.Cable.Port
}

// AddPod waits for the pod's flows, as OVN-Kubernetes' CNI plugin does.
func (o *ovn) AddPod(n *scenario.Node, pod *scenario.Plugged) error {
	device, port, logical := pod.Cable.Device, pod.Cable.Port, logicalPort(n, pod)
	return pod.Do(
		func() error { return lab.DisableOffloads(device) },
		func() error { return pod.Configure(device, n.Gateway()) },
		func() error { return pod.AddNeighbour(device, n.Gateway()) },
		func() error {
			return o.central.Run("ovn-nbctl", `lsp-add %s %s -- set Logical_Switch_Port %[2]s addresses="%s\u0020%s"`,
				n.Name, logical, lab.MACOf(pod.Address), pod.Address)
		},
		func() error {
			return o.hosts[n].Run("ovs-vsctl", "add-port br-int %s -- set Interface %[1]s external_ids:iface-id=%s", port, logical)
		},
		func() error {
			return o.hosts[n].Run("ovs-vsctl", "wait-until Interface %s external_ids:ovn-installed=true", port)
		},
	)
}

func (o *ovn) RemovePod(n *scenario.Node, pod *scenario.Plugged) error {
	return errors.Join(
		o.hosts[n].Run("ovs-vsctl", "del-port br-int %s", pod.Cable.Port),
		o.central.Run("ovn-nbctl", "lsp-del %s", logicalPort(n, pod)),
	)
}
