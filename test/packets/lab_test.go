//go:build packets && linux

package packets_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"os/exec"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
	"github.com/cnoctl/cnoctl/test/lab"
)

// node is a machine. Host and pod are nil while it is down.
type node struct {
	name      string
	number    byte
	host, pod *plugged
	// originalMTU is on its disk.
	originalMTU int
	podsMade    byte
	// portMTU, unless zero, is the most that its switch port carries.
	portMTU int
}

func (n *node) address() net.IP { return net.IPv4(10, 0, 0, n.number) }

// cluster is a simulated cluster whose nodes have real networks.
type cluster struct {
	*h.World
	t      *testing.T
	cnoctl string
	// fabric holds the bridge that joins the hosts.
	fabric lab.Namespace
	// scratch holds the pods' termination messages.
	scratch  string
	hostRoot string

	mu      sync.Mutex
	nodes   map[string]*node
	traffic lab.Traffic
	// probes are the pods of check mtu that are being run.
	probes sync.WaitGroup
}

func newLab(t *testing.T, opts h.Options) *cluster {
	opts.Cluster.Masters, opts.Cluster.Workers, opts.Cluster.RebootTime = 1, 3, 100*time.Millisecond
	// The lab runs the pods itself.
	opts.Cluster.PodsNeverStart, opts.Cluster.Hosts = true, sandbox.EveryHost(sandbox.Host{Uplink: lab.Uplink})
	opts.Uninstalled = opts.Cluster.StockModel
	cnoctl := suite.Program(t, "cnoctl")
	l := &cluster{World: suite.New(t, opts), t: t, cnoctl: cnoctl, nodes: map[string]*node{}}
	l.scratch, l.hostRoot = t.TempDir(), t.TempDir()
	l.Eventually("the network is installed", func() bool {
		return l.ClusterConfig().Status.ClusterNetworkMTU != 0 && l.Condition("Progressing").Status == "False"
	})
	for i, name := range slices.Sorted(maps.Keys(l.Machines())) {
		l.nodes[name] = &node{name: name, number: byte(i + 1)}
	}
	var err error
	l.fabric, err = lab.NewNamespace()
	h.Must(t, err)
	h.Must(t, l.fabric.Do(lab.AddBridge))
	t.Cleanup(l.dismantle)
	h.Must(t, l.Attach(t.Context(), l))
	l.probes.Go(func() { l.runKubelets(t.Context()) })
	return l
}

func (l *cluster) dismantle() {
	l.Hold(sandbox.HopDaemon)
	l.probes.Wait()
	for name := range l.nodes {
		l.PowerOff(name)
	}
	h.Must(l.t, l.fabric.Close())
}

// PowerOn builds a node's network afresh, from what it reads now.
func (l *cluster) PowerOn(ctx context.Context, name, config string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.boot(ctx, l.nodes[name], config); err != nil {
		// The simulator would only try again.
		l.t.Errorf("booting %s from %s: %v", name, config, err)
	}
	return nil
}

func (l *cluster) boot(ctx context.Context, n *node, config string) error {
	hostSizes, err := lab.BootHost(ctx, l.Client, config, &n.originalMTU)
	if err != nil {
		return err
	}
	host, err := plugIn(l.fabric, cmp.Or(n.portMTU, lab.FabricMTU), lab.Uplink, n.address(), hostSizes)
	if err != nil {
		return err
	}
	podSizes, err := lab.StartPlugin(ctx, l.Client, host.Endpoint)
	if err != nil {
		return err
	}
	if err := host.Do(l.overlay(n, host)...); err != nil {
		return fmt.Errorf("building the overlay: %w", err)
	}
	pod, err := plugIn(host.Namespace, podSizes.Accepts, "eth0", n.nextPodAddress(), podSizes)
	if err != nil {
		return err
	}
	n.host, n.pod = host, pod
	l.traffic.Join(n.name, lab.Ends{"pods": pod.Endpoint, "hosts": host.Endpoint})
	return nil
}

func (n *node) nextPodAddress() net.IP {
	n.podsMade++
	return net.IPv4(10, 128, n.number, n.podsMade)
}

// overlay returns the steps that join a host's own bridge to all others by VXLAN.
func (l *cluster) overlay(n *node, host *plugged) []func() error {
	// The tunnel itself limits nothing: only the pods' and the hosts' sizes count.
	tunnel := &netlink.Vxlan{LinkAttrs: lab.Attributes("tunnel", 65000), VxlanId: 1, SrcAddr: n.address(), Port: 4789, Learning: true}
	steps := []func() error{
		lab.AddBridge,
		func() error { return netlink.LinkAdd(tunnel) },
		func() error { return lab.JoinBridge(tunnel) },
		// Linux would split a tunnel packet that is too large, which Geneve under OVN does not.
		exec.Command("bash", "-c", "PATH=$PATH:/usr/sbin:/sbin; ip link set tunnel type vxlan df set").Run,
	}
	for _, peer := range l.nodes {
		if peer == n {
			continue
		}
		steps = append(steps, func() error {
			return netlink.NeighAppend(&netlink.Neigh{
				LinkIndex: tunnel.Index, Family: unix.AF_BRIDGE, Flags: netlink.NTF_SELF, State: netlink.NUD_PERMANENT,
				IP: peer.address(), HardwareAddr: make(net.HardwareAddr, 6),
			})
		}, func() error { return host.AddNeighbour(lab.Uplink, peer.address()) })
	}
	return steps
}

// PowerOff lets the node's traffic end, as a drain does, and destroys its network.
func (l *cluster) PowerOff(name string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	n := l.nodes[name]
	if n.host == nil {
		return
	}
	l.traffic.Leave(name)
	if err := errors.Join(n.pod.unplug(), n.host.unplug()); err != nil {
		l.t.Errorf("powering %s off: %v", name, err)
	}
	n.host, n.pod = nil, nil
}

// setPortMTU limits a running node's switch port from now on, which the node cannot see.
func (l *cluster) setPortMTU(name string, mtu int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.nodes[name].portMTU = mtu
	h.Must(l.t, l.fabric.Do(func() error {
		return netlink.LinkSetMTU(&netlink.Veth{LinkAttrs: lab.Attributes(l.nodes[name].address().String(), 0)}, mtu)
	}))
}

// setUplinkMTU changes a running node's own interface.
func (l *cluster) setUplinkMTU(name string, mtu int) {
	h.Must(l.t, l.nodes[name].host.Do(func() error { return netlink.LinkSetMTU(&netlink.Veth{LinkAttrs: lab.Attributes(lab.Uplink, 0)}, mtu) }))
}

// expectSizes checks what every node last booted with.
func (l *cluster) expectSizes(pod, host int) {
	l.t.Helper()
	l.mu.Lock()
	defer l.mu.Unlock()
	for name, n := range l.nodes {
		if n.host == nil {
			l.t.Errorf("%s is down", name)
		} else if n.pod.Sizes != (lab.Steady(pod)) || n.host.Sizes != (lab.Steady(host)) {
			l.t.Errorf("%s has pods of %+v on a host of %+v, want %d on %d", name, n.pod.Sizes, n.host.Sizes, pod, host)
		}
	}
}

// start runs the real cnoctl.
func (l *cluster) start(args ...string) *h.Running {
	return h.Launch(l.t, nil, l.cnoctl, append(args, "--kubeconfig", l.CLIProxy.Kubeconfig)...)
}

func (l *cluster) run(args ...string) h.Result {
	l.t.Helper()
	return l.start(args...).WaitUpTo(time.Minute)
}

func (l *cluster) underTraffic(what string, during func()) lab.Tally {
	l.t.Helper()
	return l.traffic.During(l.t, what, during)
}

// plugged is an endpoint with one cable to a bridge in another namespace.
type plugged struct {
	*lab.Endpoint
	cable lab.Cable
}

func plugIn(bridgeIn lab.Namespace, portMTU int, device string, address net.IP, sizes lab.Sizes) (*plugged, error) {
	ns, err := lab.NewNamespace()
	if err != nil {
		return nil, err
	}
	p := &plugged{
		&lab.Endpoint{Namespace: ns, Address: address, Sizes: sizes},
		lab.Cable{From: bridgeIn, Port: address.String(), PortMTU: portMTU, Device: device},
	}
	return p, errors.Join(p.cable.Lay(p.Endpoint), p.cable.JoinBridge(), p.Configure(device, nil))
}

func (p *plugged) unplug() error { return errors.Join(p.cable.Cut(), p.Close()) }
