//go:build linux

package lab

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

const (
	udp4Headers, udp6Headers = 28, 48
	// burst packets go out each tick, and chunk bytes each TCP tick. A flow makes its first however soon it is stopped.
	burst, udpTick = 5, 10 * time.Millisecond
	chunk, tcpTick = 64 << 10, 50 * time.Millisecond
	// A chunk that takes longer than stall is stuck; it needs about a millisecond.
	stall = 3 * time.Second
	// bootTime is how long new links may take to pass their first small packet.
	bootTime = 10 * time.Second
)

// Repeat does work at once, and then every tick until it is stopped or work says no.
func Repeat(tick time.Duration, stop <-chan struct{}, work func() bool) {
	for work() {
		select {
		case <-stop:
			return
		case <-time.After(tick):
		}
	}
}

// SendDatagrams sends the largest packets that the sender's kernel allows, with DF set, and counts those that arrive.
func SendDatagrams(from, to *Endpoint, stop <-chan struct{}) (c Counts, err error) {
	var in, out *net.UDPConn
	if err := to.Do(func() (err error) { in, err = net.ListenUDP("udp", &net.UDPAddr{IP: to.Address}); return err }); err != nil {
		return c, err
	}
	defer func() { err = errors.Join(err, in.Close()) }()
	if err := from.Do(func() (err error) { out, err = net.DialUDP("udp", nil, in.LocalAddr().(*net.UDPAddr)); return err }); err != nil {
		return c, err
	}
	defer func() { err = errors.Join(err, out.Close()) }()
	mtu, err := forbidFragments(out, from.isIPv6())
	if err != nil {
		return c, err
	}
	if from.Sends != 0 && mtu != from.Sends {
		return c, fmt.Errorf("the kernel would send %d bytes, but the node booted to send %d", mtu, from.Sends)
	}
	packet, buffer := make([]byte, mtu-from.udpHeaders()), make([]byte, FabricMTU)
	// receive returns the size of the next packet, or 0 if none comes in time.
	receive := func(patience time.Duration) int {
		_ = in.SetReadDeadline(time.Now().Add(patience)) // fails only once closed
		n, _ := in.Read(buffer)                          // what does not arrive is counted
		return n
	}
	// A node is up once one byte gets through, which no MTU can prevent.
	for began := time.Now(); receive(5*time.Millisecond) == 0; {
		if _, err := out.Write([]byte{0}); time.Since(began) > bootTime {
			return c, errors.Join(errors.New("not even one byte gets through"), err)
		}
	}
	// A packet counts as lost until it arrives, however late.
	collect := func(patience time.Duration) {
		for n := -1; n != 0 && c.Lost > 0; {
			if n = receive(patience); n == len(packet) {
				c.Lost--
			}
		}
	}
	Repeat(udpTick, stop, func() bool {
		for range burst {
			c.Sent, c.Lost = c.Sent+1, c.Lost+1
			_, _ = out.Write(packet) // one that the kernel refuses is lost too
		}
		collect(udpTick)
		return true
	})
	// On a busy machine one wait could run out before it has begun.
	for range 3 {
		collect(50 * time.Millisecond)
	}
	return c, nil
}

func (e *Endpoint) udpHeaders() int {
	if e.isIPv6() {
		return udp6Headers
	}
	return udp4Headers
}

// forbidFragments sets DF on a connected socket, and returns the MTU of its route.
func forbidFragments(conn *net.UDPConn, ipv6 bool) (mtu int, err error) {
	level, discover, always, routeMTU := unix.IPPROTO_IP, unix.IP_MTU_DISCOVER, unix.IP_PMTUDISC_DO, unix.IP_MTU
	if ipv6 {
		level, discover, always, routeMTU = unix.IPPROTO_IPV6, unix.IPV6_MTU_DISCOVER, unix.IPV6_PMTUDISC_DO, unix.IPV6_MTU
	}
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	var setErr, getErr error
	err = raw.Control(func(fd uintptr) {
		setErr = unix.SetsockoptInt(int(fd), level, discover, always)
		mtu, getErr = unix.GetsockoptInt(int(fd), level, routeMTU)
	})
	return mtu, errors.Join(err, setErr, getErr)
}

// SendStream moves bulk data over one TCP connection, until it is stopped or stalls.
func SendStream(from, to *Endpoint, stop <-chan struct{}) (c Counts, err error) {
	var listener net.Listener
	var out net.Conn
	if err := to.Do(func() (err error) { listener, err = net.ListenTCP("tcp", &net.TCPAddr{IP: to.Address}); return err }); err != nil {
		return c, err
	}
	defer func() { err = errors.Join(err, listener.Close()) }()
	if err := from.Do(func() (err error) { out, err = net.DialTimeout("tcp", listener.Addr().String(), bootTime); return err }); err != nil {
		return c, err
	}
	defer func() { err = errors.Join(err, reset(out)) }()
	in, err := listener.Accept()
	if err != nil {
		return c, err
	}
	defer func() { err = errors.Join(err, in.Close()) }()
	data, written := make([]byte, chunk), make(chan error)
	Repeat(tcpTick, stop, func() bool {
		deadline := time.Now().Add(stall)
		err = errors.Join(in.SetDeadline(deadline), out.SetDeadline(deadline))
		go func() { _, err := out.Write(data); written <- err }()
		n, readErr := io.CopyN(io.Discard, in, chunk)
		c.TCPBytes += int(n)
		err = errors.Join(err, readErr, <-written)
		return err == nil
	})
	if errors.Is(err, os.ErrDeadlineExceeded) {
		c.Stalls, err = 1, nil
	}
	return c, err
}

// reset closes a connection without leaving its unsent data to be tried for minutes.
func reset(conn net.Conn) error { return errors.Join(conn.(*net.TCPConn).SetLinger(0), conn.Close()) }
