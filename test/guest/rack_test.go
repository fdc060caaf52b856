//go:build guest && linux

package guest_test

import (
	"errors"
	"fmt"
	"net"
	"net/rpc"
	"net/rpc/jsonrpc"
	"slices"
	"time"

	"github.com/cnoctl/cnoctl/test/dataplane/cluster"
	"github.com/cnoctl/cnoctl/test/dataplane/node"
	"github.com/cnoctl/cnoctl/test/guest/emulator"
	"github.com/cnoctl/cnoctl/test/lab"
)

// The guest's disks, in the order in which they lie over each other on a node.
var layers = []string{"layer", "ipsec", "programs"}

// remoteRack runs the nodes in the guest, through its Agent.
type remoteRack struct{ agent *rpc.Client }

// connect plugs a guest that is starting into the switch, and waits for its agent.
func (r *remoteRack) connect(guest *emulator.Guest) error {
	limit := time.After(3 * time.Minute)
	for {
		conn, err := plugInAndDial()
		if err == nil {
			r.agent = jsonrpc.NewClient(conn)
			// A guest that dies closes no connection, and every call would wait for ever.
			go func() { <-guest.Ended(); _ = conn.Close() }()
			return nil
		}
		select {
		case <-guest.Ended():
			return errors.New("the guest has stopped; see console.log")
		case <-limit:
			return fmt.Errorf("the guest does not answer; see console.log: %w", err)
		case <-time.After(time.Second):
		}
	}
}

func plugInAndDial() (net.Conn, error) {
	if err := errors.Join(lab.JoinBridge(lab.Named(emulator.Tap)), lab.SetUp(emulator.Tap)); err != nil {
		return nil, err
	}
	return net.DialTimeout("tcp", agentAddress, time.Second)
}

func (r *remoteRack) call(method string, argument, answer any) error {
	if r.agent == nil {
		return errors.New("the guest never answered")
	}
	if err := r.agent.Call("Agent."+method, argument, answer); err != nil {
		return fmt.Errorf("in the guest: %s: %w", method, err)
	}
	return nil
}

func (r *remoteRack) PowerOn(config node.Config) error {
	config.Scratch, config.Logs, config.Layers = "/var/nodes", emulator.SharedPath, nil
	for _, name := range layers {
		config.Layers = append(config.Layers, emulator.DiskPath(name))
	}
	config.Services = [][]string{append([]string{"boot-units"}, installedUnits(config)...)}
	return r.call("PowerOn", config, nil)
}

// installedUnits are what the extension brings. Only the master is a host new enough to have a unit for
// Open vSwitch's monitor, so that one run takes the IPsec pod down both of its paths.
func installedUnits(config node.Config) []string {
	switch {
	case !slices.Contains(config.Rendered.Spec.Extensions, "ipsec"):
		return nil
	case config.Name == cluster.Master:
		return []string{"ipsec", "openvswitch-ipsec"}
	}
	return []string{"ipsec"}
}

func (r *remoteRack) PowerOff(name string) error     { return r.call("PowerOff", name, nil) }
func (r *remoteRack) Join(pod node.TrafficPod) error { return r.call("Join", pod, nil) }
func (r *remoteRack) Leave(name string) error        { return r.call("Leave", name, nil) }

func (r *remoteRack) Dial(name, address string) (net.Conn, error) {
	var forwarded string
	if err := r.call("Forward", OnNode{Node: name, Address: address}, &forwarded); err != nil {
		return nil, err
	}
	return net.DialTimeout("tcp", forwarded, time.Minute)
}
