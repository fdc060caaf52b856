//go:build linux

package node

import (
	"bufio"
	"encoding/binary"
	"io"
	"net"
	"strings"
)

// startSystemd serves systemd's private D-Bus socket. ovnkube subscribes there to hear of a restart of
// the kubelet, and exits if it cannot. Every call gets an empty answer, and no signal ever comes.
func (n *Node) startSystemd() error {
	var listener *net.UnixListener
	err := n.Host.Do(func() (err error) {
		listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: "/run/systemd/private"})
		return err
	})
	if err != nil {
		return err
	}
	// It is closed from outside the host, where the same path is another file.
	listener.SetUnlinkOnClose(false)
	n.opened = append(n.opened, listener)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				in := bufio.NewReader(conn)
				for more := greet(in, conn) == nil; more; {
					more = answerCall(in, conn) == nil
				}
				_ = conn.Close() // the caller has gone
			}()
		}
	}()
	return nil
}

// greet accepts any caller.
func greet(in *bufio.Reader, out io.Writer) error {
	for {
		line, err := in.ReadString('\n')
		if err != nil {
			return err
		}
		answer := "ERROR"
		switch line = strings.Trim(line, "\x00\r\n"); {
		case line == "BEGIN":
			return nil
		case line == "AUTH":
			answer = "REJECTED EXTERNAL"
		case strings.HasPrefix(line, "AUTH "):
			answer = "OK " + strings.Repeat("0", 32)
		}
		if _, err := io.WriteString(out, answer+"\r\n"); err != nil {
			return err
		}
	}
}

// header is the fixed start of a D-Bus message.
type header struct {
	ByteOrder, Type, Flags, Version byte
	BodyBytes, Serial, FieldBytes   uint32
}

func answerCall(in *bufio.Reader, out io.Writer) error {
	var call header
	if err := binary.Read(in, binary.LittleEndian, &call); err != nil {
		return err
	}
	const alignment = 8
	if _, err := in.Discard(int((call.FieldBytes+alignment-1)/alignment*alignment + call.BodyBytes)); err != nil {
		return err
	}
	const methodReturn, replySerialField = 2, 5
	return binary.Write(out, binary.LittleEndian, struct {
		Header header
		// The one field: its code, the signature of a uint32, and its value.
		Field   [4]byte
		ReplyTo uint32
	}{
		header{ByteOrder: 'l', Type: methodReturn, Version: 1, Serial: call.Serial, FieldBytes: 8},
		[4]byte{replySerialField, 1, 'u', 0}, call.Serial,
	})
}
