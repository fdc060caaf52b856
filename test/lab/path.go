//go:build linux

package lab

import (
	"encoding/binary"
	"errors"
	"net"
	"time"

	"golang.org/x/sys/unix"
)

const (
	udp4Headers, udp6Headers = 28, 48
	markerSize               = 4
)

func (e *Endpoint) udpHeaders() int {
	if e.isIPv6() {
		return udp6Headers
	}
	return udp4Headers
}

// Path carries UDP packets one way between two endpoints, with DF set, and counts them.
type Path struct {
	// Counts has a packet as lost until it arrives, however late.
	Counts
	// MTU is the largest packet that the sender's kernel allowed when the path was opened.
	MTU int

	pace    Pace
	headers int
	in, out *net.UDPConn
	buffer  []byte
	marker  uint32
}

// OpenPath returns once a tiny packet has got through, which no MTU can prevent.
func (p Pace) OpenPath(from, to *Endpoint) (*Path, error) {
	path := &Path{pace: p, headers: from.udpHeaders(), buffer: make([]byte, FabricMTU)}
	if err := to.Do(func() (err error) { path.in, err = net.ListenUDP("udp", &net.UDPAddr{IP: to.Address}); return err }); err != nil {
		return nil, err
	}
	err := from.Do(func() (err error) {
		path.out, err = net.DialUDP("udp", nil, path.in.LocalAddr().(*net.UDPAddr))
		return err
	})
	if err != nil {
		return nil, errors.Join(err, path.in.Close())
	}
	if path.MTU, err = forbidFragments(path.out, from.isIPv6()); err == nil {
		err = path.awaitOpen()
	}
	if err != nil {
		return nil, errors.Join(err, path.Close())
	}
	return path, nil
}

// awaitOpen backs off, so that its tries cannot fill the queues of a node that is still starting.
func (p *Path) awaitOpen() error {
	began := time.Now()
	for wait := p.pace.scale(udpTick); !p.flush(wait); wait = min(wait*3/2, p.pace.scale(longestTurn)) {
		if time.Since(began) > p.pace.scale(bootTime) {
			return errors.New("not even a tiny packet gets through")
		}
	}
	return nil
}

// Send sends packets of a size, headers included, and waits until they have arrived or been overtaken.
func (p *Path) Send(packets, size int) {
	packet := make([]byte, size-p.headers)
	p.pace.inTurn(func() {
		for range packets {
			p.Sent, p.Lost = p.Sent+1, p.Lost+1
			_, _ = p.out.Write(packet) // one that the kernel refuses is lost too
		}
		p.flush(p.pace.scale(longestTurn))
	})
}

// Settle waits for stragglers, after which Lost is final.
func (p *Path) Settle() {
	// A second marker makes up for a lost one, and for one that overtook a packet on another processor.
	for range 3 {
		if p.Lost > 0 {
			time.Sleep(udpTick)
			p.flush(p.pace.scale(stall) / 3)
		}
	}
}

// flush sends a tiny marker, and counts what arrives ahead of it. So loss is told from delay by order, not by a clock.
func (p *Path) flush(patience time.Duration) (arrived bool) {
	p.marker++
	marker := binary.BigEndian.AppendUint32(nil, p.marker)
	if _, err := p.out.Write(marker); err != nil {
		_, _ = p.out.Write(marker) // the first write may only have collected an earlier packet's ICMP error
	}
	_ = p.in.SetReadDeadline(time.Now().Add(patience)) // fails only once closed
	for {
		n, err := p.in.Read(p.buffer)
		switch {
		case err != nil:
			return false
		case n > markerSize:
			p.Lost--
		case binary.BigEndian.Uint32(p.buffer) == p.marker:
			return true
		}
	}
}

// Close closes both ends.
func (p *Path) Close() error { return errors.Join(p.in.Close(), p.out.Close()) }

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
