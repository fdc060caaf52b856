//go:build linux

package machine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// Mount shows a container a path of its host.
type Mount struct {
	Source, Target string
	ReadOnly       bool
	// FollowsHost also shows what the host mounts there later.
	FollowsHost bool
}

// ContainerSpec describes a container.
type ContainerSpec struct {
	Command, Env []string
	WorkingDir   string
	Mounts       []Mount
	// Network is the path, on the host, of its network namespace. By default it has the host's.
	Network               string
	HostPID, ReadOnlyRoot bool
	// Privileged keeps every capability, and otherwise it has only Capabilities, such as NET_RAW.
	Privileged      bool
	Capabilities    []string
	User, Group     int64
	NoNewPrivileges bool
	Log             *os.File
}

// Container is a running or ended container.
type Container struct {
	spec       ContainerSpec
	namespaces namespaces
	// main is the process that runs the command.
	main     *os.Process
	done     chan struct{}
	exitCode int
}

// holdScript says on file 3 that the container is built, and runs the command when file 4 has a line.
const holdScript = `echo >&3 && read -r _ <&4 && exec "$@" 3>&- 4<&-`

// StartContainer runs a command in a root of its own, which has the image and the given mounts alone.
func (h *Host) StartContainer(spec ContainerSpec) (*Container, error) {
	args := slices.Concat([]string{"/bin/sh", "-c", holdScript, "container"}, spec.confined(spec.Command))
	if !spec.HostPID {
		args = append([]string{"/usr/bin/unshare", "--pid", "--fork", "--kill-child", "--mount-proc", "--propagation=unchanged"}, args...)
	}
	built, saysBuilt, errBuilt := os.Pipe()
	awaitsRelease, release, errRelease := os.Pipe()
	defer func() { _, _ = built.Close(), release.Close() }() // nothing is buffered
	cmd := &exec.Cmd{
		Path: args[0], Args: args, Env: spec.Env, Dir: spec.WorkingDir, Stdout: spec.Log, Stderr: spec.Log,
		ExtraFiles: []*os.File{saysBuilt, awaitsRelease}, SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	err := errors.Join(errBuilt, errRelease)
	if err == nil {
		err = h.Do(append(spec.build(), cmd.Start)...)
	}
	if err := errors.Join(err, saysBuilt.Close(), awaitsRelease.Close()); err != nil {
		return nil, err
	}
	c := &Container{spec: spec, done: make(chan struct{})}
	err = inOrder(
		func() error { _, err := built.Read(make([]byte, 1)); return err },
		func() error { return c.attach(cmd.Process.Pid) },
		func() error { _, err := release.WriteString("\n"); return err },
	)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("building the container: %w", err), cmd.Process.Kill(), cmd.Wait(), c.namespaces.close())
	}
	go c.await(cmd)
	return c, nil
}

// build returns the steps that move a thread from the host into the container's root.
func (spec ContainerSpec) build() []func() error {
	const dir, root = containerOnHost, containerOnHost + "/root"
	steps := []func() error{
		spec.enterNetwork,
		func() error { return unix.Unshare(unix.CLONE_NEWNS) },
		propagate("/", unix.MS_REC|unix.MS_SLAVE),
		mountNew("tmpfs", dir, "mode=755"),
		func() error { return errors.Join(os.Mkdir(dir+"/upper", 0o755), os.Mkdir(dir+"/work", 0o755)) },
		mountNew("overlay", root, "lowerdir="+imageOnHost+",upperdir="+dir+"/upper,workdir="+dir+"/work"),
		// Otherwise a mount of the host's root would hold the container's own.
		propagate(dir, unix.MS_UNBINDABLE),
		bind("/usr", root+"/usr", 0), bind("/proc", root+"/proc", 0), mountKernel(root),
	}
	// Nothing is made read-only until every mount has its target.
	var sealing []func() error
	if spec.ReadOnlyRoot {
		// CRI-O leaves these writable.
		steps = append(steps, mountNew("tmpfs", root+"/tmp", ""), mountNew("tmpfs", root+"/run", ""))
		sealing = append(sealing, makeReadOnly(root))
	}
	mounts := slices.Clone(spec.Mounts)
	slices.SortStableFunc(mounts, func(a, b Mount) int { return cmp.Compare(depth(a.Target), depth(b.Target)) })
	for _, m := range mounts {
		target, propagation := filepath.Join(root, m.Target), uintptr(unix.MS_PRIVATE)
		if m.FollowsHost {
			propagation = unix.MS_SLAVE
		}
		steps = append(steps, bind(m.Source, target, unix.MS_REC), propagate(target, unix.MS_REC|propagation))
		if m.ReadOnly {
			sealing = append(sealing, makeReadOnly(target))
		}
	}
	return append(append(steps, sealing...), pivot(root))
}

func depth(target string) int {
	return strings.Count(strings.Replace(path.Clean(target), "/var/run/", "/run/", 1), "/")
}

func (spec ContainerSpec) enterNetwork() error {
	if spec.Network == "" {
		return nil
	}
	network, err := os.Open(spec.Network)
	if err != nil {
		return err
	}
	return errors.Join(enter(network), network.Close())
}

// confined returns a command that runs another with the container's user and capabilities.
func (spec ContainerSpec) confined(command []string) []string {
	args := []string{"/usr/bin/setpriv", fmt.Sprint("--reuid=", spec.User), fmt.Sprint("--regid=", spec.Group), "--clear-groups"}
	if !spec.Privileged {
		kept := strings.ToLower(strings.Join(append([]string{"-all"}, spec.Capabilities...), ",+"))
		args = append(args, "--bounding-set="+kept, "--inh-caps=-all")
	}
	if spec.NoNewPrivileges {
		args = append(args, "--no-new-privs")
	}
	return slices.Concat(args, []string{"--"}, command)
}

// attach finds the main process, which is the started one or its only child.
func (c *Container) attach(pid int) (err error) {
	if !c.spec.HostPID {
		child, err := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", pid))
		if err != nil {
			return err
		}
		if pid, err = strconv.Atoi(strings.TrimSpace(string(child))); err != nil {
			return err
		}
	}
	if c.main, err = os.FindProcess(pid); err == nil {
		c.namespaces, err = namespacesOf(pid)
	}
	return err
}

func (c *Container) await(cmd *exec.Cmd) {
	defer close(c.done)
	_ = cmd.Wait() // the status tells
	status := cmd.ProcessState.Sys().(syscall.WaitStatus)
	if c.exitCode = status.ExitStatus(); status.Signaled() {
		c.exitCode = 128 + int(status.Signal())
	}
	if c.spec.HostPID {
		c.killStragglers()
	}
	_ = c.namespaces.close() // they were only held open
}

// killStragglers does what a runtime does by cgroup. A container's processes are those with its mounts.
func (c *Container) killStragglers() {
	own, _ := c.namespaces[len(c.namespaces)-1].Stat()
	links, _ := filepath.Glob("/proc/[0-9]*/ns/mnt")
	for _, link := range links {
		if theirs, err := os.Stat(link); err == nil && os.SameFile(own, theirs) {
			pid, _ := strconv.Atoi(strings.Split(link, "/")[2]) // the pattern allows only a process
			_ = unix.Kill(pid, unix.SIGKILL)                    // it may just have ended
		}
	}
}

// Exec runs another command in the container, as confined as the first.
func (c *Container) Exec(ctx context.Context, command ...string) (string, error) {
	args := c.spec.confined(command)
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Env, cmd.Dir = c.spec.Env, c.spec.WorkingDir
	return c.namespaces.run(cmd)
}

// Signal signals the main process, unless it has ended.
func (c *Container) Signal(signal os.Signal) { _ = c.main.Signal(signal) }

// Done is closed when the container has ended.
func (c *Container) Done() <-chan struct{} { return c.done }

// ExitCode waits for the container to end.
func (c *Container) ExitCode() int {
	<-c.done
	return c.exitCode
}
