//go:build linux

package node

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync"

	"github.com/cnoctl/cnoctl/test/lab"
)

// Rack holds the nodes that run in this process, and the traffic between their pods.
type Rack struct {
	Traffic lab.Traffic

	mu    sync.Mutex
	nodes map[string]*Node
	// joined has the network of each node's pod that takes part in the traffic.
	joined map[string]lab.Namespace
}

// TrafficPod is a node's end of the traffic.
type TrafficPod struct {
	Node, UID string
	// Paths are by kind of flow, such as "pods".
	Paths map[string]Path
}

// Path is an address of a pod, and any address that it reaches by the same route as it does another node's pod.
type Path struct{ From, Toward netip.Addr }

// NewRack returns an empty rack, whose traffic suits the datapath.
func NewRack(datapath Datapath, slowness int) *Rack {
	r := &Rack{nodes: map[string]*Node{}, joined: map[string]lab.Namespace{}}
	if datapath == Userspace {
		r.Traffic.Pace = lab.UserspacePace()
	}
	r.Traffic.Pace = r.Traffic.Pace.Slower(slowness)
	return r
}

// PowerOn boots a node.
func (r *Rack) PowerOn(config Config) error {
	n, err := Boot(config)
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.nodes[config.Name] = n
	return nil
}

// PowerOff stops a node, if it is up.
func (r *Rack) PowerOff(name string) error {
	err := r.Leave(name)
	r.mu.Lock()
	n := r.nodes[name]
	delete(r.nodes, name)
	r.mu.Unlock()
	if n == nil {
		return err
	}
	return errors.Join(err, n.PowerOff())
}

// Node returns a node that is up.
func (r *Rack) Node(name string) (*Node, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.nodes[name] == nil {
		return nil, fmt.Errorf("%s is down", name)
	}
	return r.nodes[name], nil
}

// Dial connects by TCP as a process on a node would, so that it can reach the node's loopback.
func (r *Rack) Dial(name, address string) (conn net.Conn, err error) {
	n, err := r.Node(name)
	if err == nil {
		err = n.Host.Do(func() (err error) { conn, err = net.Dial("tcp", address); return err })
	}
	return conn, err
}

// PodNetwork opens the network namespace of a pod.
func (r *Rack) PodNetwork(name, uid string) (lab.Namespace, error) {
	n, err := r.Node(name)
	if err != nil {
		return lab.Namespace{}, err
	}
	return openNetwork(n.Host, uid)
}

// Join makes a pod its node's end of the traffic, with the sizes that its kernel shows.
func (r *Rack) Join(pod TrafficPod) error {
	if err := r.Leave(pod.Node); err != nil {
		return err
	}
	network, err := r.PodNetwork(pod.Node, pod.UID)
	if err != nil {
		return err
	}
	ends := lab.Ends{}
	for kind, path := range pod.Paths {
		end := &lab.Endpoint{Namespace: network, Address: path.From.AsSlice()}
		if end.Sizes, err = end.ReadSizes(path.Toward.AsSlice()); err != nil {
			return errors.Join(fmt.Errorf("the route to %s: %w", path.Toward, err), network.Close())
		}
		ends[kind] = end
	}
	r.Traffic.Join(pod.Node, ends)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.joined[pod.Node] = network
	return nil
}

// Leave ends a node's flows, if it has any.
func (r *Rack) Leave(name string) error {
	r.Traffic.Leave(name)
	r.mu.Lock()
	defer r.mu.Unlock()
	network, joined := r.joined[name]
	if delete(r.joined, name); !joined {
		return nil
	}
	return network.Close()
}
