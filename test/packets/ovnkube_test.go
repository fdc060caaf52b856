//go:build packets && linux

package packets_test

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/cnoctl/cnoctl/test/lab"
	"github.com/cnoctl/cnoctl/test/lab/scenario"
)

const managementPort = scenario.ManagementPort

// likeOVNKube is vxlan with the links, routes and files that ovnkube and CRI-O leave on a node. A real database
// of Open vSwitch lists the ports, but the kernel's bridge carries their packets.
type likeOVNKube struct {
	vxlan
	hosts map[*scenario.Node]*host
}

type host struct {
	*lab.Daemons
	root string
	// router stands for OVN's, and never limits a packet.
	router lab.Namespace
}

func newLikeOVNKube(_ testing.TB, nodes []*scenario.Node) scenario.Overlay {
	return likeOVNKube{vxlan{nodes}, map[*scenario.Node]*host{}}
}

// ip runs lines of its commands in a namespace, and returns what they print.
func ip(ns lab.Namespace, format string, args ...any) (string, error) {
	var output []byte
	cmd := exec.Command("ip", "-oneline", "-batch", "-")
	cmd.Stdin = strings.NewReader(fmt.Sprintf(format, args...) + "\n")
	if err := ns.Do(func() (err error) { output, err = cmd.CombinedOutput(); return err }); err != nil {
		return "", fmt.Errorf("ip %s: %w: %s", fmt.Sprintf(format, args...), err, output)
	}
	return string(output), nil
}

func configure(ns lab.Namespace, format string, args ...any) error {
	_, err := ip(ns, format, args...)
	return err
}

// sysctls sets variables of the current namespace, which are given by turns with their values.
func sysctls(settings ...string) func() error {
	return func() (err error) {
		for i := 0; i < len(settings); i += 2 {
			err = errors.Join(err, os.WriteFile("/proc/sys/net/"+settings[i], []byte(settings[i+1]), 0))
		}
		return err
	}
}

// assigned is an address as "ip address add" takes it.
func assigned(address net.IP, mask net.IPMask) string {
	text := (&net.IPNet{IP: address, Mask: mask}).String()
	if address.To4() == nil {
		return text + " nodad"
	}
	return text
}

// routable is the end of a gateway route.
func routable(sizes lab.Sizes) string {
	if sizes.Sends == sizes.Accepts {
		return ""
	}
	return fmt.Sprint(" mtu ", sizes.Sends)
}

func (o likeOVNKube) Root(n *scenario.Node) string { return o.hosts[n].root }

func (o likeOVNKube) StartHost(n *scenario.Node, configureHost func(device string) error) (err error) {
	if err := o.vxlan.StartHost(n, configureHost); err != nil {
		return err
	}
	h := &host{}
	if h.Daemons, err = lab.NewDaemons(n.Host.Namespace, io.Discard); err != nil {
		return err
	}
	o.hosts[n], h.root = h, filepath.Join(h.Dir, "root")
	if h.router, err = lab.NewNamespace(); err != nil {
		return err
	}
	return n.Host.Do(h.prepareFiles, func() error { return h.startRouter(n) },
		sysctls("ipv4/conf/all/arp_ignore", "1"),
		func() error {
			return configure(n.Host.Namespace, `link add %[1]s type veth peer name management mtu %[2]d
				link set management master bridge up
				link set %[1]s up
				address add %[3]s dev %[1]s`, managementPort, lab.FabricMTU, assigned(n.ManagementAddress(), n.Family.Mask()))
		})
}

func (h *host) prepareFiles() error {
	namespaces, sockets := h.root+"/run/netns", h.root+"/run/openvswitch"
	return errors.Join(
		os.MkdirAll(namespaces, 0o755), os.MkdirAll(sockets, 0o755),
		unix.Mount("tmpfs", namespaces, "tmpfs", 0, ""), unix.Mount("", namespaces, "", unix.MS_SHARED, ""),
		h.Serve("db", filepath.Join(*packages, "root/usr/share/openvswitch/vswitch.ovsschema")),
		os.Link(h.Socket("db"), sockets+"/db.sock"),
		h.Run("ovs-vsctl", "--no-wait init -- add-br br-int"),
	)
}

// startRouter has every pod of the cluster for a neighbour, across the tunnel.
func (h *host) startRouter(n *scenario.Node) error {
	cable := lab.Cable{From: n.Host.Namespace, Port: "router", PortMTU: lab.FabricMTU, Device: "eth0"}
	return errors.Join(
		h.router.Do(sysctls("ipv4/ip_forward", "1", "ipv6/conf/all/forwarding", "1", "ipv6/conf/default/accept_dad", "0",
			"ipv4/conf/all/send_redirects", "0", "ipv4/conf/default/send_redirects", "0")),
		cable.Lay(&lab.Endpoint{Namespace: h.router, Address: n.Gateway(), Sizes: lab.Steady(lab.FabricMTU)}), cable.JoinBridge(),
		configure(h.router, "address add %s dev eth0", assigned(n.Gateway(), n.Family.ClusterNetwork().Mask)),
	)
}

// StartPlugin sets the link first and the route afterwards, as ovnkube does.
func (o likeOVNKube) StartPlugin(n *scenario.Node) error {
	return errors.Join(
		n.Host.Do(sysctls("ipv6/conf/"+managementPort+"/accept_redirects", "0")),
		configure(n.Host.Namespace, "link set %s mtu %d", managementPort, n.Plugin.Accepts),
		configure(n.Host.Namespace, "route replace %s via %s dev %s%s", n.Family.ClusterNetwork(), n.Gateway(), managementPort, routable(n.Plugin)),
	)
}

func (o likeOVNKube) namespaceFile(n *scenario.Node, pod *scenario.Plugged) string {
	return filepath.Join(o.hosts[n].root, "run/netns", "sandbox-of-"+pod.Cable.Port)
}

// AddPod caps the gateway routes alone, and gives the port to Open vSwitch last, as ovnkube does.
func (o likeOVNKube) AddPod(n *scenario.Node, pod *scenario.Plugged) error {
	file := o.namespaceFile(n, pod)
	return errors.Join(
		os.WriteFile(file, nil, 0o444), unix.Mount(fmt.Sprint("/proc/self/fd/", pod.Fd()), file, "", unix.MS_BIND, ""),
		pod.Cable.JoinBridge(),
		pod.Do(sysctls("ipv6/conf/eth0/accept_redirects", "0")),
		configure(pod.Namespace, `address add %[1]s dev eth0
			route add default via %[2]s dev eth0%[4]s
			route add %[3]s via %[2]s dev eth0%[4]s`,
			assigned(pod.Address, n.Family.Mask()), n.Gateway(), n.Family.ClusterNetwork(), routable(pod.Sizes)),
		o.addPort(n, pod.Cable.Port, ""),
	)
}

// addPort takes more words for "set Interface".
func (o likeOVNKube) addPort(n *scenario.Node, port, more string) error {
	return o.hosts[n].Run("ovs-vsctl", `--no-wait add-port br-int %[1]s -- set Interface %[1]s external_ids:sandbox=sandbox-of-%[1]s
		external_ids:iface-id=shop_%[1]s external_ids:ip_addresses="10.0.0.1/24,fd00::1/64" %[2]s`, port, more)
}

func (o likeOVNKube) RemovePod(n *scenario.Node, pod *scenario.Plugged) error {
	file := o.namespaceFile(n, pod)
	return errors.Join(
		o.hosts[n].Run("ovs-vsctl", "--no-wait --if-exists del-port %s", pod.Cable.Port), unix.Unmount(file, unix.MNT_DETACH), os.Remove(file),
	)
}

func (o likeOVNKube) StopHost(n *scenario.Node) error {
	h := o.hosts[n]
	if delete(o.hosts, n); h == nil {
		return nil
	}
	return errors.Join(unix.Unmount(h.root+"/run/netns", unix.MNT_DETACH), h.Kill(), h.router.Close())
}
