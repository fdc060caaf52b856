//go:build linux

package node

import (
	"errors"
	"fmt"
	"os"

	"github.com/vishvananda/netlink"

	"github.com/cnoctl/cnoctl/test/dataplane/machine"
	"github.com/cnoctl/cnoctl/test/lab"
)

const databaseScript = `[ -e /etc/openvswitch/conf.db ] || ovsdb-tool create /etc/openvswitch/conf.db /usr/share/openvswitch/vswitch.ovsschema
[ -e /etc/openvswitch/system-id.conf ] || cat /proc/sys/kernel/random/uuid >/etc/openvswitch/system-id.conf`

// forgetScript does what ovs-ctl does before the switch starts: the ports of the last boot's pods go. So does br-ex, which is made afresh.
const forgetScript = `set -e
ovs-vsctl --retry --timeout=120 --no-wait init -- set open . external_ids:system-id="$(cat /etc/openvswitch/system-id.conf)" \
  external_ids:ovn-bridge-datapath-type="$DATAPATH" -- --if-exists del-br br-ex
for port in $(ovs-vsctl --bare --columns=name find port other_config:transient=true); do
  ovs-vsctl --no-wait del-port "$port"
done`

// bridgeScript does the work of configure-ovs.sh and mtu-migration.sh: the uplink joins br-ex, which takes its MAC and addresses.
const bridgeScript = `set -e
if [ "$DATAPATH" = netdev ]; then
  # The kernel also sees the frames of every port, and must not answer them.
  nft "add table netdev lab; add chain netdev lab uplink { type filter hook ingress device $UPLINK priority 0; policy drop; }"
  sysctl -qw net.ipv4.conf.default.arp_ignore=1 "net.ipv6.conf.$UPLINK.disable_ipv6=1"
fi
ovs-vsctl --timeout=120 add-br br-ex -- set bridge br-ex datapath_type="$DATAPATH" other_config:hwaddr="$(cat "/sys/class/net/$UPLINK/address")" \
  -- set interface br-ex mtu_request="$ACCEPTS" -- add-port br-ex "$UPLINK" -- set interface "$UPLINK" type=system
ip link set br-ex up
cap=
[ "$SENDS" = "$ACCEPTS" ] || cap="mtu $SENDS"
ip address add "$IPV4" dev br-ex noprefixroute
ip address add "$IPV6" dev br-ex noprefixroute nodad
ip route add "$SUBNET4" dev br-ex src "${IPV4%/*}" $cap
ip route add "$SUBNET6" dev br-ex $cap
ip route add default via "$GATEWAY4" $cap
ip route add default via "$GATEWAY6" $cap
if [ "$DATAPATH" = netdev ]; then
  ovs-appctl ovs/route/add "$SUBNET4" br-ex
  # A tunnel's own address must be in the table of local routes.
  ovs-appctl ovs/route/add "${IPV4%/*}/32" br-ex table=255
fi`

func (n *Node) plugIn() error {
	outside, err := os.Open("/proc/self/ns/net")
	if err != nil {
		return err
	}
	n.opened = append(n.opened, outside)
	c := n.config
	cable := lab.Cable{From: lab.Namespace{File: outside}, Port: c.Name, PortMTU: lab.FabricMTU, Device: lab.Uplink}
	if err := cable.Lay(&lab.Endpoint{Namespace: n.Host.Network, Address: c.IPv4.Prefix.Addr().AsSlice(), Sizes: c.Sizes}); err != nil {
		return err
	}
	n.cable = cable
	if c.Datapath == Userspace {
		err = lab.DisableOffloads(c.Name)
	}
	return errors.Join(err, cable.JoinBridge())
}

// switchCommand starts ovs-vswitchd. In userspace that is the datapath, so no busy process may hold it up. And it is told
// its routes, because it loses tunnel packets while it rereads the kernel's, as it would whenever a pod comes or goes.
func (d Datapath) switchCommand() []string {
	if d == Userspace {
		return []string{"nice", "-n", "-20", "ovs-vswitchd", "--disable-system-route"}
	}
	return []string{"ovs-vswitchd"}
}

func (n *Node) startOpenVSwitch() error {
	c := n.config
	variables := []string{
		"DATAPATH=" + string(c.Datapath), "UPLINK=" + lab.Uplink, fmt.Sprint("ACCEPTS=", c.Sizes.Accepts), fmt.Sprint("SENDS=", c.Sizes.Sends),
		fmt.Sprint("IPV4=", c.IPv4.Prefix), fmt.Sprint("SUBNET4=", c.IPv4.Prefix.Masked()), fmt.Sprint("GATEWAY4=", c.IPv4.Gateway),
		fmt.Sprint("IPV6=", c.IPv6.Prefix), fmt.Sprint("SUBNET6=", c.IPv6.Prefix.Masked()), fmt.Sprint("GATEWAY6=", c.IPv6.Gateway),
	}
	log, err := n.createLog("openvswitch")
	if err != nil {
		return err
	}
	for _, stage := range []struct {
		script string
		daemon []string
	}{
		{databaseScript, []string{"ovsdb-server", "/etc/openvswitch/conf.db", "--remote=punix:/run/openvswitch/db.sock"}},
		{forgetScript, c.Datapath.switchCommand()},
		{bridgeScript, nil},
	} {
		if _, err := n.Host.Run(append(variables, "sh", "-c", stage.script)...); err != nil {
			return err
		}
		if stage.daemon != nil {
			if err := n.Host.Start(log, append(stage.daemon, "--pidfile", "-vsyslog:off")...); err != nil {
				return err
			}
		}
	}
	return nil
}

// preparePod turns off the offloads of a pod's links, without which the userspace datapath passes pings and stalls TCP.
func (n *Node) preparePod(network string) error {
	if n.config.Datapath != Userspace {
		return nil
	}
	pod, err := openNetwork(n.Host, network)
	if err != nil {
		return err
	}
	var peers []int
	inPod := pod.Do(func() error {
		links, err := netlink.LinkList()
		for _, link := range links {
			if link.Type() == "veth" {
				peers, err = append(peers, link.Attrs().ParentIndex), errors.Join(err, lab.DisableOffloads(link.Attrs().Name))
			}
		}
		return err
	})
	return errors.Join(inPod, pod.Close(), n.Host.Network.Do(func() error {
		for _, index := range peers {
			peer, err := netlink.LinkByIndex(index)
			if err == nil {
				err = lab.DisableOffloads(peer.Attrs().Name)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}))
}

func openNetwork(host *machine.Host, name string) (network lab.Namespace, err error) {
	err = host.Do(func() (err error) { network.File, err = os.Open("/run/netns/" + name); return err })
	return network, err
}
