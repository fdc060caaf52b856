//go:build dataplane && linux

package dataplane_test

import (
	"encoding/binary"
	"maps"
	"net"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/cnoctl/cnoctl/test/dataplane/cluster"
	h "github.com/cnoctl/cnoctl/test/harness"
)

// tunnelPorts sends traffic for a moment, and returns the UDP ports to which it went on the worker's wire.
func (w world) tunnelPorts() []uint16 {
	wire, err := net.InterfaceByName(cluster.Worker)
	h.Must(w.T, err)
	socket, err := unix.Socket(unix.AF_PACKET, unix.SOCK_DGRAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	h.Must(w.T, err)
	defer func() { h.Must(w.T, unix.Close(socket)) }()
	everything := binary.NativeEndian.Uint16(binary.BigEndian.AppendUint16(nil, unix.ETH_P_ALL))
	h.Must(w.T, unix.Bind(socket, &unix.SockaddrLinklayer{Protocol: everything, Ifindex: wire.Index}))
	w.losslessly("under capture", func() { time.Sleep(500 * time.Millisecond) })

	// These are places in an IPv4 packet with no options.
	const plainIPv4, protocolAt, portAt = 0x45, 9, 22
	ports, packet := map[uint16]bool{}, make([]byte, portAt+2)
	for n, err := unix.Read(socket, packet); err == nil; n, err = unix.Read(socket, packet) {
		if n == len(packet) && packet[0] == plainIPv4 && packet[protocolAt] == unix.IPPROTO_UDP {
			ports[binary.BigEndian.Uint16(packet[portAt:])] = true
		}
	}
	return slices.Sorted(maps.Keys(ports))
}
