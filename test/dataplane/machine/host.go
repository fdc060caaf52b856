//go:build linux

package machine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/cnoctl/cnoctl/test/lab"
)

// Where a host keeps what its containers are made of.
const (
	imageOnHost     = "/run/lab/image"
	containerOnHost = "/run/lab/container"
)

// initScript is a host's first process, which collects its orphans.
const initScript = `mount -n -t proc proc /proc && echo && while :; do sleep 1d & wait; done >/dev/null`

// HostSpec describes a host.
type HostSpec struct {
	Name string
	// Dir holds its disk. The first boot makes it, and later ones find it as it was left.
	Dir string
	// Layers are folders laid out as a root, topmost first. Their usr and etc lie over the real machine's programs.
	Layers []string
}

// Host is a running machine: a root, a network and processes of its own.
type Host struct {
	Network lab.Namespace

	init       *exec.Cmd
	namespaces namespaces
}

// PowerOn starts a host with an empty /run, no links and no services.
func PowerOn(spec HostSpec) (*Host, error) {
	image, disk := filepath.Join(spec.Dir, "image"), filepath.Join(spec.Dir, "disk")
	if _, err := os.Stat(disk); err != nil {
		if err := inOrder(func() error { return makeImage(image, spec.Layers) }, func() error { return copyTree(image, disk) }); err != nil {
			return nil, err
		}
	}
	h := &Host{init: &exec.Cmd{
		Path: "/bin/bash", Args: []string{"init", "-c", initScript}, Env: []string{Path}, Stderr: os.Stderr,
		SysProcAttr: &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWPID, Setsid: true},
	}}
	started, err := h.init.StdoutPipe()
	if err != nil {
		return nil, err
	}
	err = onOwnThread(
		func() error { return unix.Unshare(unix.CLONE_NEWNS | unix.CLONE_NEWNET | unix.CLONE_NEWUTS) },
		func() error { return unix.Sethostname([]byte(spec.Name)) },
		func() error { return lab.SetUp("lo") },
		propagate("/", unix.MS_REC|unix.MS_PRIVATE),
		bind(disk, disk, 0),
		mountKernel(disk),
		mountNew("tmpfs", disk+"/run", "mode=755"),
		bind(image, disk+imageOnHost, 0),
		mountNew("overlay", disk+"/usr", "lowerdir="+strings.Join(programFolders(image, spec.Layers), ":")),
		// As on Red Hat's CoreOS, this is the one part of /usr that can be written.
		bind(disk+"/var/usrlocal", disk+"/usr/local", 0),
		pivot(disk),
		propagate("/", unix.MS_REC|unix.MS_SHARED),
		h.init.Start,
	)
	if err != nil {
		return nil, fmt.Errorf("powering %s on: %w", spec.Name, err)
	}
	if _, err = started.Read(make([]byte, 1)); err == nil {
		h.namespaces, err = namespacesOf(h.init.Process.Pid)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("starting the first process of %s: %w", spec.Name, err), h.PowerOff())
	}
	h.Network = lab.Namespace{File: h.namespaces[0]}
	return h, nil
}

// PowerOff kills every process of the host and of its containers, and returns when they are gone.
func (h *Host) PowerOff() error {
	err := h.init.Process.Kill()
	_ = h.init.Wait() // it was killed
	return errors.Join(err, h.namespaces.close())
}

// Do runs steps on a thread that has the host's files and network.
func (h *Host) Do(steps ...func() error) error { return h.namespaces.do(steps...) }

// Command is a program to run on a host.
type Command struct {
	Args  []string
	Env   []string
	Stdin io.Reader
}

// Run runs a program on the host, and returns its standard output.
func (h *Host) Run(args ...string) (string, error) {
	return h.RunCommand(context.Background(), Command{Args: args})
}

// RunCommand is Run with more choices.
func (h *Host) RunCommand(ctx context.Context, c Command) (string, error) {
	// env finds the program by the host's PATH.
	cmd := exec.CommandContext(ctx, "/usr/bin/env", c.Args...)
	cmd.Env, cmd.Stdin = append([]string{Path}, c.Env...), c.Stdin
	return h.namespaces.run(cmd)
}

// run does not wait for the daemons that a program leaves behind.
func (all namespaces) run(cmd *exec.Cmd) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &stdout, &stderr, time.Second
	err := all.do(cmd.Start)
	if err == nil {
		err = cmd.Wait()
	}
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return stdout.String(), fmt.Errorf("%.200s: %w: %s%s", strings.Join(cmd.Args[1:], " "), err, &stdout, &stderr)
	}
	return stdout.String(), nil
}

// Start starts a service, which runs until it ends or the host is powered off.
func (h *Host) Start(log *os.File, args ...string) error {
	cmd := exec.Command("/usr/bin/env", args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = []string{Path}, log, log
	if err := h.Do(cmd.Start); err != nil {
		return err
	}
	// A host cannot end before its processes are collected.
	go func() { fmt.Fprintf(log, "%s ended: %v\n", args[0], cmd.Wait()) }()
	return nil
}
