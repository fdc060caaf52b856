//go:build linux

package lab

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// isolatedName is the name under which the test program runs once it is in its own namespaces.
const isolatedName = "packet-lab"

// Isolate comes first in TestMain. It runs the program again as the first process of new user, network,
// mount and process namespaces, and returns only there, with loopback up. The tests can then reach no
// interface of the host's, and whatever they start or mount ends with them, however they end.
func Isolate() {
	isolate(syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	})
}

// IsolateAsRoot is Isolate with no user namespace, for a lab that makes devices and runs as several users.
func IsolateAsRoot() {
	if os.Getuid() != 0 {
		CannotRun(errors.New("it needs root"))
	}
	isolate(syscall.SysProcAttr{})
}

func isolate(attributes syscall.SysProcAttr) {
	if os.Args[0] != isolatedName {
		os.Exit(runIsolated(attributes))
	}
	// Processes have other numbers here than the machine's /proc shows.
	if err := unix.Mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""); err != nil {
		CannotRun(fmt.Errorf("this user may not mount /proc in a namespace of their own: %w", err))
	}
	if err := SetUp("lo"); err != nil {
		CannotRun(fmt.Errorf("this user has no CAP_NET_ADMIN in a namespace of their own: %w", err))
	}
}

func runIsolated(attributes syscall.SysProcAttr) (code int) {
	attributes.Cloneflags |= syscall.CLONE_NEWNET | syscall.CLONE_NEWPID
	// Unlike a clone, this also makes every mount private.
	attributes.Unshareflags = syscall.CLONE_NEWNS
	attributes.Pdeathsig = syscall.SIGKILL
	// Pdeathsig is sent when the starting thread ends.
	runtime.LockOSThread()
	cmd := &exec.Cmd{
		Path: "/proc/self/exe", Args: append([]string{isolatedName}, os.Args[1:]...), Stdout: os.Stdout, Stderr: os.Stderr,
		SysProcAttr: &attributes,
	}
	if err := cmd.Start(); err != nil {
		CannotRun(fmt.Errorf("this user may not make user, network, mount and process namespaces (see the sysctls "+
			"user.max_user_namespaces and kernel.apparmor_restrict_unprivileged_userns, or a container's seccomp profile): %w", err))
	}
	if cmd.Wait() != nil {
		return 1
	}
	return 0
}

// CannotRun fails the whole test program, for want of something on this machine.
func CannotRun(why error) {
	fmt.Fprintln(os.Stderr, "The lab cannot run here:", why)
	os.Exit(1)
}
