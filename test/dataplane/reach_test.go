//go:build dataplane && linux

package dataplane_test

import (
	"fmt"
	"io"
	"net"
	"net/netip"
	"time"

	"github.com/cnoctl/cnoctl/test/dataplane/cluster"
	h "github.com/cnoctl/cnoctl/test/harness"
	"github.com/cnoctl/cnoctl/test/lab"
)

// inPod runs a step in the network of a node's traffic pod.
func (w world) inPod(node string, step func() error) error {
	network, err := w.Local().PodNetwork(node, string(w.TrafficPod(node).UID))
	h.Must(w.T, err)
	defer func() { h.Must(w.T, network.Close()) }()
	return network.Do(step)
}

const greeting = "hello"

func (w world) greetCallers(listener net.Listener) netip.AddrPort {
	t := w.T
	t.Cleanup(func() { h.Must(t, listener.Close()) })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_, _ = io.WriteString(conn, greeting) // the caller judges
			_ = conn.Close()
		}
	}()
	return netip.MustParseAddrPort(listener.Addr().String())
}

// serveInPod starts a server in the worker's pod, until the scenario ends.
func (w world) serveInPod(port int) netip.AddrPort {
	var listener net.Listener
	address := fmt.Sprintf("%s:%d", w.TrafficPod(cluster.Worker).Status.PodIP, port)
	h.Must(w.T, w.inPod(cluster.Worker, func() (err error) { listener, err = net.Listen("tcp", address); return err }))
	return w.greetCallers(listener)
}

// serveOutside starts a server beyond the nodes' gateway, until the scenario ends.
func (w world) serveOutside(port int) netip.AddrPort {
	listener, err := net.Listen("tcp", fmt.Sprintf("%s:%d", cluster.Outside, port))
	h.Must(w.T, err)
	return w.greetCallers(listener)
}

// reaches reports whether the master's pod is greeted at an address.
func (w world) reaches(server netip.AddrPort) bool {
	const patience = 1500 * time.Millisecond
	var conn net.Conn
	if w.inPod(cluster.Master, func() (err error) { conn, err = net.DialTimeout("tcp", server.String(), patience); return err }) != nil {
		return false
	}
	defer func() { h.Must(w.T, conn.Close()) }()
	h.Must(w.T, conn.SetDeadline(time.Now().Add(patience)))
	heard, _ := io.ReadAll(conn) // what was heard tells
	return string(heard) == greeting
}

// awaitReach waits for the network to follow a change. It takes two like answers in a row, since one call may be lost.
func (w world) awaitReach(why string, server netip.AddrPort, want bool) {
	w.T.Helper()
	w.Await(fmt.Sprintf("%s: reaching %s is %t", why, server, want), 30*time.Second, func() bool {
		first := w.reaches(server)
		return first == want && w.reaches(server) == want
	})
}

// losslessly does something under traffic, of which none may be lost.
func (w world) losslessly(what string, during func()) lab.Tally {
	w.T.Helper()
	carried := w.UnderTraffic(what, during)
	carried.ExpectNoLoss(w.T, cluster.Pods)
	return carried
}

// expectQuiet checks that the network as it now stands carries full-size packets of these kinds, and loses none.
func (w world) expectQuiet(what string, kinds ...string) {
	w.T.Helper()
	carried := w.losslessly(what, func() { time.Sleep(3 * time.Second) })
	for _, kind := range append(kinds, cluster.Pods) {
		carried.ExpectMet(w.T, kind, lab.Steady(w.podMTU()), lab.Steady(w.podMTU()))
	}
}

func (w world) podMTU() int { return w.ClusterConfig().Status.ClusterNetworkMTU }
