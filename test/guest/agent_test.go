//go:build guest && linux

package guest_test

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/rpc"
	"net/rpc/jsonrpc"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/vishvananda/netlink"

	"github.com/cnoctl/cnoctl/test/dataplane/cluster"
	"github.com/cnoctl/cnoctl/test/dataplane/node"
	"github.com/cnoctl/cnoctl/test/guest/emulator"
	"github.com/cnoctl/cnoctl/test/lab"
)

// The agent has an address on the nodes' switch.
const (
	agentPrefix  = "192.0.2.253/24"
	agentHost    = "192.0.2.253"
	agentAddress = agentHost + ":7000"
)

// Agent does in the guest what the test asks of it. Its methods have the form that net/rpc wants.
type Agent struct {
	rack *node.Rack
	// Each of these ends what its Begin method began. The test has one of each at a time.
	endTraffic func() (lab.Counts, error)
	endCapture func() error
}

// None is the argument or the answer of a method that needs none.
type None = struct{}

// runAgent returns only if it fails.
func runAgent() error {
	if err := errors.Join(lab.SetUp("lo"), joinSwitch()); err != nil {
		return err
	}
	if err := rpc.Register(&Agent{rack: node.NewRack(node.Kernel, slowness)}); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", agentAddress)
	for err == nil {
		var conn net.Conn
		if conn, err = listener.Accept(); err == nil {
			go jsonrpc.ServeConn(conn)
		}
	}
	return err
}

// joinSwitch makes the guest's half of the switch.
func joinSwitch() error {
	address, err := netlink.ParseAddr(agentPrefix)
	if err != nil {
		return err
	}
	bridge := &netlink.Bridge{LinkAttrs: lab.Attributes(cluster.Switch, 0)}
	bridge.HardwareAddr = lab.MACOf(address.IP)
	return errors.Join(
		netlink.LinkAdd(bridge), netlink.AddrAdd(bridge, address), lab.JoinBridge(lab.Named(emulator.Uplink)), lab.SetUp(emulator.Uplink),
	)
}

// PowerOn also has the logs of the host's units copied out as they grow.
func (a *Agent) PowerOn(config node.Config, _ *None) error {
	if err := a.rack.PowerOn(config); err != nil {
		return err
	}
	n, err := a.rack.Node(config.Name)
	if err != nil {
		return err
	}
	log, err := os.OpenFile(filepath.Join(config.Logs, config.Name, "units.log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	return errors.Join(n.Host.Start(log, "sh", "-c", "exec tail -n +1 -f /run/units/log/*"), log.Close())
}

func (a *Agent) PowerOff(name string, _ *None) error { return a.rack.PowerOff(name) }

func (a *Agent) Join(pod node.TrafficPod, _ *None) error { return a.rack.Join(pod) }

func (a *Agent) Leave(name string, _ *None) error { return a.rack.Leave(name) }

// OnNode is a command for a node's host, or an address as that host sees it.
type OnNode struct {
	Node    string
	Command []string
	Address string
}

func (a *Agent) Run(on OnNode, output *string) error {
	n, err := a.rack.Node(on.Node)
	if err == nil {
		*output, err = n.Host.Run(on.Command...)
	}
	return err
}

// Forward connects to an address from a node, and answers with one at which a single caller can take that connection over.
func (a *Agent) Forward(on OnNode, address *string) error {
	inside, err := a.rack.Dial(on.Node, on.Address)
	if err != nil {
		return err
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(agentHost)})
	if err != nil {
		return errors.Join(err, inside.Close())
	}
	*address = listener.Addr().String()
	go func() {
		// Whatever fails here, the caller sees its connection close.
		_ = listener.SetDeadline(time.Now().Add(time.Minute))
		outside, err := listener.Accept()
		if _ = listener.Close(); err == nil {
			go func() { _, _ = io.Copy(outside, inside); _ = outside.Close() }()
			_, _ = io.Copy(inside, outside)
		}
		_ = inside.Close()
	}()
	return nil
}

func (a *Agent) BeginTraffic(None, *None) error {
	var flows flowErrors
	begun, end, ended := make(chan struct{}), make(chan struct{}), make(chan lab.Tally)
	go func() { ended <- a.rack.Traffic.During(&flows, "", func() { close(begun); <-end }) }()
	<-begun
	a.endTraffic = func() (lab.Counts, error) {
		close(end)
		tally := <-ended
		return tally.Total(), flows.err
	}
	return nil
}

func (a *Agent) EndTraffic(_ None, carried *lab.Counts) (err error) {
	*carried, err = a.endTraffic()
	return err
}

// flowErrors keeps what lab.Traffic would tell a test, since none runs in the guest.
type flowErrors struct {
	testing.TB
	mu  sync.Mutex
	err error
}

func (*flowErrors) Helper()             {}
func (*flowErrors) Logf(string, ...any) {}

func (f *flowErrors) Errorf(format string, args ...any) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.err = errors.Join(f.err, fmt.Errorf(format, args...))
}
