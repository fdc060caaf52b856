//go:build linux

package lab

import (
	"bytes"
	"encoding/binary"
	"errors"
	"net"
	"time"

	"golang.org/x/sys/unix"
)

const udp4Headers, udp6Headers = 28, 48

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
	if path.MTU, err = forbidFragments(path.out, from.isIPv6()); err == nil && !path.flush(p.scale(bootTime)) {
		err = errors.New("not even a tiny packet gets through")
	}
	if err != nil {
		return nil, errors.Join(err, path.Close())
	}
	return path, nil
}

// Write sends packets of a size, headers included, and waits for nothing.
func (p *Path) Write(packets, size int) {
	packet := make([]byte, size-p.headers)
	for range packets {
		_, err := p.out.Write(packet) // one that the kernel refuses is lost too
		if p.pace.following && errors.Is(err, unix.EMSGSIZE) {
			// The MTU has just fallen, and the sender has been told.
			return
		}
		p.Counts = p.plus(Counts{Sent: 1, Lost: 1, Smallest: size, Largest: size})
	}
}

// followMTU asks the sender's kernel again. A socket whose route was replaced gives its family's least MTU
// until it has sent something.
func (p *Path) followMTU() (err error) {
	const leastOfIPv6, tries = 1280, 5
	for range tries {
		if p.MTU, err = forbidFragments(p.out, p.headers == udp6Headers); err != nil || p.MTU > leastOfIPv6 {
			break
		}
		p.flush(p.pace.scale(longestTurn))
	}
	return err
}

// Send is Write in turn with other flows, and waits until the packets have arrived or been overtaken.
func (p *Path) Send(packets, size int) {
	p.pace.inTurn(func() {
		p.Write(packets, size)
		p.flush(p.pace.scale(longestTurn))
	})
}

// Settle waits for stragglers, after which Lost is final.
func (p *Path) Settle() {
	// A marker may overtake a packet that another processor holds.
	for try := 0; try < 3 && p.Lost > 0 && p.flush(p.pace.scale(stall)); try++ {
		time.Sleep(udpTick)
	}
}

// flush sends a tiny marker until it arrives, and counts what comes ahead of it. So loss is told from delay
// by order, not by a clock. It backs off, so that markers cannot fill the queue of a node that is held up.
func (p *Path) flush(patience time.Duration) (arrived bool) {
	p.marker++
	marker := binary.BigEndian.AppendUint32(nil, p.marker)
	deadline := time.Now().Add(patience)
	for wait := p.pace.scale(udpTick); time.Now().Before(deadline); wait = min(wait*3/2, p.pace.scale(longestTurn)) {
		_, _ = p.out.Write(marker) // it is sent again
		if p.receive(marker, wait) {
			return true
		}
	}
	return false
}

// receive counts packets up to a marker, and reports whether that came in time.
func (p *Path) receive(marker []byte, patience time.Duration) bool {
	_ = p.in.SetReadDeadline(time.Now().Add(patience)) // fails only once closed
	for {
		n, err := p.in.Read(p.buffer)
		switch {
		case err != nil:
			return false
		case n > len(marker):
			p.Lost--
		case bytes.Equal(p.buffer[:n], marker):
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
