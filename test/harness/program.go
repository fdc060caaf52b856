package harness

import (
	"context"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cnoctl/cnoctl/internal/sandbox/tether"
)

// Running is a program in a process of its own.
type Running struct {
	Command
	cmd *exec.Cmd
}

// Launch starts a program, with additions to this process's environment. If it
// still runs when the test ends it gets SIGTERM, so that it can stop its own children.
func Launch(t testing.TB, env []string, path string, args ...string) *Running {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	r := &Running{cmd: exec.CommandContext(ctx, path, args...)}
	r.Interrupt, r.result, r.done = cancel, Result{t: t, args: args}, make(chan struct{})
	r.cmd.Env, r.cmd.Stdout, r.cmd.Stderr = append(r.cmd.Environ(), env...), &r.Stdout, &r.Stderr
	r.cmd.Cancel, r.cmd.WaitDelay = func() error { return r.cmd.Process.Signal(syscall.SIGTERM) }, patience
	Must(t, tether.Start(r.cmd))
	go func() {
		defer close(r.done)
		_ = r.cmd.Wait() // the exit code tells
		r.result.Code = r.cmd.ProcessState.ExitCode()
	}()
	t.Cleanup(func() { <-r.done })
	return r
}

// Kill sends SIGKILL, and waits until the process is gone.
func (r *Running) Kill() {
	Must(r.result.t, r.cmd.Process.Kill())
	<-r.done
}

// Pid is the process's ID.
func (r *Running) Pid() int { return r.cmd.Process.Pid }

// AwaitLine waits for a line of standard output with this start.
func (r *Running) AwaitLine(start string) {
	r.result.t.Helper()
	printed := func() bool { return strings.Contains("\n"+r.Stdout.String(), "\n"+start) }
	if Poll(func() bool { return r.Ended() || printed() }); !printed() {
		r.result.t.Fatalf("no line starts with %q\n%s%s", start, &r.Stdout, &r.Stderr)
	}
}

// WaitUpTo is Wait for a program that takes long.
func (r *Running) WaitUpTo(limit time.Duration) Result {
	r.result.t.Helper()
	select {
	case <-r.done:
	case <-time.After(limit):
	}
	return r.Wait()
}
