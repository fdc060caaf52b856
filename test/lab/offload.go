//go:build linux

package lab

import (
	"errors"
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// DisableOffloads makes a device of the current namespace send only finished packets, as `ethtool -K tx off gro off`
// does. Open vSwitch's userspace datapath fills in no checksum and splits no super-packet.
func DisableOffloads(device string) (err error) {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, unix.Close(socket)) }()
	// These are the kernel's ethtool_value and ifreq. Segmentation offload goes with the checksums'.
	type setting struct{ command, value uint32 }
	const off = 0
	for _, command := range []uint32{unix.ETHTOOL_STXCSUM, unix.ETHTOOL_SGRO} {
		request := struct {
			name [unix.IFNAMSIZ]byte
			data *setting
			_    [16]byte
		}{data: &setting{command: command, value: off}}
		copy(request.name[:], device)
		if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(socket), unix.SIOCETHTOOL, uintptr(unsafe.Pointer(&request))); errno != 0 {
			return fmt.Errorf("turning off the offloads of %s: %w", device, errno)
		}
	}
	return nil
}
