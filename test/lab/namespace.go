//go:build linux

package lab

import (
	"fmt"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// Namespace is a network namespace, which lasts while its file is open. Any open /proc/PID/ns/net will do.
type Namespace struct{ *os.File }

// onOwnThread runs work on a thread that ends with it, so no other goroutine inherits its namespace.
func onOwnThread(work func() error) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		done <- work()
	}()
	return <-done
}

// NewNamespace makes an empty network namespace.
func NewNamespace() (ns Namespace, err error) {
	err = onOwnThread(func() (err error) {
		if err = unix.Unshare(unix.CLONE_NEWNET); err == nil {
			ns.File, err = os.Open("/proc/thread-self/ns/net")
		}
		return err
	})
	return ns, err
}

// Do runs steps inside the namespace, up to the first error. Sockets and processes that they make stay in it.
// Their thread ends with them, so a process that they start must not ask for Pdeathsig.
func (ns Namespace) Do(steps ...func() error) error {
	return onOwnThread(func() error {
		if err := unix.Setns(int(ns.Fd()), unix.CLONE_NEWNET); err != nil {
			return err
		}
		for i, step := range steps {
			if err := step(); err != nil {
				return fmt.Errorf("step %d: %w", i+1, err)
			}
		}
		return nil
	})
}
