//go:build linux

package lab

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"
)

// SendDatagrams is a flow of UDP at full speed.
func SendDatagrams(from, to *Endpoint, stop <-chan struct{}) (Counts, error) {
	return Pace{}.SendDatagrams(from, to, stop)
}

// SendStream is a flow of TCP at full speed.
func SendStream(from, to *Endpoint, stop <-chan struct{}) (Counts, error) {
	return Pace{}.SendStream(from, to, stop)
}

// SendDatagrams sends the largest packets that the sender's kernel allows, with DF set, and counts those that arrive.
func (p Pace) SendDatagrams(from, to *Endpoint, stop <-chan struct{}) (c Counts, err error) {
	path, err := p.OpenPath(from, to)
	if err != nil {
		return c, err
	}
	defer func() { err = errors.Join(err, path.Close()) }()
	if !p.following && from.Sends != 0 && path.MTU != from.Sends {
		return c, fmt.Errorf("the kernel would send %d bytes, but the node booted to send %d", path.MTU, from.Sends)
	}
	lastWhole := time.Now()
	Repeat(p.scale(udpTick), stop, func() bool {
		if p.following {
			if err = path.followMTU(); err != nil {
				return false
			}
		}
		lost := path.Lost
		if path.Send(cmp.Or(p.burst, burst), path.MTU); path.Lost <= lost {
			lastWhole = time.Now()
		} else {
			path.Outage = max(path.Outage, time.Since(lastWhole))
		}
		return true
	})
	if path.Settle(); path.Lost == 0 {
		path.Outage = 0 // they were only late
	}
	return path.Counts, err
}

// SendStream moves bulk data over one TCP connection, until it is stopped or stalls.
func (p Pace) SendStream(from, to *Endpoint, stop <-chan struct{}) (c Counts, err error) {
	out, in, err := p.connect(from, to)
	if err != nil {
		return c, err
	}
	defer func() { err = errors.Join(err, reset(out), in.Close()) }()
	data, written := make([]byte, chunk), make(chan error)
	Repeat(p.scale(tcpTick), stop, func() bool {
		p.inTurn(func() {
			deadline := time.Now().Add(p.scale(stall))
			err = errors.Join(in.SetDeadline(deadline), out.SetDeadline(deadline))
			go func() { _, err := out.Write(data); written <- err }()
			n, readErr := io.CopyN(io.Discard, in, chunk)
			c.TCPBytes += int(n)
			err = errors.Join(err, readErr, <-written)
		})
		return err == nil
	})
	if errors.Is(err, os.ErrDeadlineExceeded) {
		c.Stalls, err = 1, nil
	}
	return c, err
}

// connect first waits until both directions are open, since TCP would wait a second or more after a lost SYN.
func (p Pace) connect(from, to *Endpoint) (out, in net.Conn, err error) {
	for _, ends := range [][2]*Endpoint{{from, to}, {to, from}} {
		path, err := p.OpenPath(ends[0], ends[1])
		if err == nil {
			err = path.Close()
		}
		if err != nil {
			return nil, nil, err
		}
	}
	var listener net.Listener
	if err := to.Do(func() (err error) { listener, err = net.ListenTCP("tcp", &net.TCPAddr{IP: to.Address}); return err }); err != nil {
		return nil, nil, err
	}
	defer func() { err = errors.Join(err, listener.Close()) }()
	err = from.Do(func() (err error) {
		out, err = net.DialTimeout("tcp", listener.Addr().String(), p.scale(bootTime))
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	if in, err = listener.Accept(); err != nil {
		return nil, nil, errors.Join(err, out.Close())
	}
	return out, in, nil
}

// reset closes a connection without leaving its unsent data to be tried for minutes.
func reset(conn net.Conn) error { return errors.Join(conn.(*net.TCPConn).SetLinger(0), conn.Close()) }
