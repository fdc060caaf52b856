//go:build linux

package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"testing"

	"github.com/vishvananda/netlink"

	h "github.com/cnoctl/cnoctl/test/harness"
	"github.com/cnoctl/cnoctl/test/lab"
)

// Overlay joins the pods of different nodes. It is given hosts and pods with a cable and no address.
type Overlay interface {
	// StartHost calls configure with the device that is to hold the host's address.
	StartHost(n *Node, configure func(device string) error) error
	StopHost(n *Node) error
	// AddPod also gives the pod its address and routes.
	AddPod(n *Node, pod *Plugged) error
	RemovePod(n *Node, pod *Plugged) error
}

// LiveOverlay leaves on its hosts what the agent of a live MTU change looks for.
type LiveOverlay interface {
	Overlay
	// StartPlugin does what a starting ovnkube does to its management port, by n.Plugin.
	StartPlugin(n *Node) error
	// Root is the folder that stands for the host's root.
	Root(n *Node) string
}

// Rack is nodes on one switch. It needs no API server. One goroutine at a time may use it.
type Rack struct {
	Nodes   []*Node
	Traffic lab.Traffic

	t       testing.TB
	overlay Overlay
	// fabric holds the bridge that joins the hosts.
	fabric lab.Namespace
}

// NewRack makes nodes that are down. It dismantles them when the test ends.
func (l Lab) NewRack(t testing.TB, names ...string) *Rack {
	r := &Rack{t: t, Traffic: lab.Traffic{Pace: l.Pace}}
	for i, name := range names {
		r.Nodes = append(r.Nodes, &Node{Name: name, Family: l.Family, number: byte(i + 1)})
	}
	r.overlay = l.NewOverlay(t, r.Nodes)
	var err error
	r.fabric, err = lab.NewNamespace()
	h.Must(t, err)
	h.Must(t, r.fabric.Do(lab.AddBridge))
	t.Cleanup(func() {
		for _, n := range r.Nodes {
			r.Stop(n)
		}
		h.Must(t, r.fabric.Close())
	})
	return r
}

// Start builds a node's network afresh, with one pod.
func (r *Rack) Start(n *Node, host, pod lab.Sizes) (err error) {
	cable := lab.Cable{From: r.fabric, Port: n.Name, PortMTU: cmp.Or(n.portMTU, lab.FabricMTU), Device: lab.Uplink}
	if n.Host, err = plugIn(cable, n.Address(), host); err != nil {
		return err
	}
	if err := cable.JoinBridge(); err != nil {
		return err
	}
	if err := r.overlay.StartHost(n, func(device string) error { return r.configure(n, device) }); err != nil {
		return fmt.Errorf("building the overlay: %w", err)
	}
	if err := r.StartPlugin(n, pod); err != nil {
		return err
	}
	if n.Pod, err = r.AddPod(n, pod); err != nil {
		return err
	}
	r.Traffic.Join(n.Name, lab.Ends{"pods": n.Pod.Endpoint, "hosts": n.Host.Endpoint})
	return nil
}

// StartPlugin starts a node's plugin, or starts it again. Running pods are left as they are.
func (r *Rack) StartPlugin(n *Node, sizes lab.Sizes) error {
	n.Plugin = sizes
	if live, is := r.overlay.(LiveOverlay); is {
		return live.StartPlugin(n)
	}
	return nil
}

func (r *Rack) configure(n *Node, device string) error {
	// The probes find the uplink by the default route.
	err := errors.Join(n.Host.JoinSubnet(device, n.Family.Mask()), n.Host.AddDefaultRoute(device))
	for _, peer := range r.Nodes {
		if peer != n {
			err = errors.Join(err, n.Host.AddNeighbour(device, peer.Address()))
		}
	}
	return err
}

// AddPod makes a pod on a node that is up.
func (r *Rack) AddPod(n *Node, sizes lab.Sizes) (*Plugged, error) {
	address, port := n.nextPod()
	pod, err := plugIn(lab.Cable{From: n.Host.Namespace, Port: port, PortMTU: sizes.Accepts, Device: "eth0"}, address, sizes)
	if err == nil {
		pod.Node = n.Name
		err = r.overlay.AddPod(n, pod)
	}
	if err != nil {
		return nil, fmt.Errorf("making pod %s: %w", address, err)
	}
	return pod, nil
}

// RemovePod destroys a pod, whose host may have gone down since.
func (r *Rack) RemovePod(n *Node, pod *Plugged) error {
	if n.Host == nil || n.Host.Namespace != pod.Cable.From {
		return pod.Close()
	}
	return errors.Join(r.overlay.RemovePod(n, pod), pod.Cable.Cut(), pod.Close())
}

// Stop lets a node's traffic end, as a drain does, and destroys its network.
func (r *Rack) Stop(n *Node) {
	if n.Host == nil {
		return
	}
	r.Traffic.Leave(n.Name)
	var err error
	if n.Pod != nil {
		err = r.RemovePod(n, n.Pod)
	}
	if err := errors.Join(err, r.overlay.StopHost(n), n.Host.Cable.Cut(), n.Host.Close()); err != nil {
		r.t.Errorf("powering %s off: %v", n.Name, err)
	}
	n.Host, n.Pod = nil, nil
}

// narrowPort limits a running node's switch port from now on, which the node cannot see.
func (r *Rack) narrowPort(n *Node, mtu int) error {
	n.portMTU = mtu
	return r.fabric.Do(func() error { return netlink.LinkSetMTU(lab.Named(n.Name), mtu) })
}
