//go:build linux

// Package machine makes hosts and containers out of Linux namespaces. It knows nothing of Kubernetes.
package machine

import (
	"errors"
	"fmt"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// The main thread is kept for the main goroutine, since /proc/self shows that thread's namespaces.
func init() { runtime.LockOSThread() }

// onOwnThread runs steps, up to the first error, on a thread that has a root of its own and ends with them.
func onOwnThread(steps ...func() error) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		err := unix.Unshare(unix.CLONE_FS)
		if err == nil {
			err = inOrder(steps...)
		}
		done <- err
	}()
	return <-done
}

func inOrder(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// namespaces are those of one process.
type namespaces []*os.File

func namespacesOf(pid int) (all namespaces, err error) {
	for _, kind := range []string{"net", "uts", "pid", "mnt"} {
		file, err := os.Open(fmt.Sprintf("/proc/%d/ns/%s", pid, kind))
		if err != nil {
			return nil, errors.Join(err, all.close())
		}
		all = append(all, file)
	}
	return all, nil
}

// do runs steps inside. The files, sockets and processes that they open or start are those of the inside.
func (all namespaces) do(steps ...func() error) error {
	return onOwnThread(func() error {
		for _, file := range all {
			if err := enter(file); err != nil {
				return err
			}
		}
		return inOrder(steps...)
	})
}

func enter(namespace *os.File) error {
	raw, err := namespace.SyscallConn()
	if err != nil {
		return err
	}
	var entered error
	err = raw.Control(func(fd uintptr) { entered = os.NewSyscallError("setns", unix.Setns(int(fd), 0)) })
	return errors.Join(err, entered)
}

func (all namespaces) close() (err error) {
	for _, file := range all {
		err = errors.Join(err, file.Close())
	}
	return err
}
