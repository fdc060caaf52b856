package harness

import (
	"context"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/cnoctl/cnoctl/internal/cli"
	"github.com/cnoctl/cnoctl/internal/cli/command"
)

// Result is how a command ended.
type Result struct {
	Code           int
	Stdout, Stderr string

	t    testing.TB
	args []string
}

// Expect checks the exit code, and that the output has all these words.
func (r Result) Expect(code int, words ...string) Result {
	r.t.Helper()
	if r.Code != code {
		r.t.Fatalf("cnoctl %s: exit code %d, want %d\n%s%s", strings.Join(r.args, " "), r.Code, code, r.Stdout, r.Stderr)
	}
	Contains(r.t, r.Stdout+r.Stderr, words...)
	return r
}

// Command is a cnoctl that runs in the background.
type Command struct {
	Stdout, Stderr Buffer
	// Interrupt asks it to stop, as SIGINT or SIGTERM does.
	Interrupt func()

	result Result
	done   chan struct{}
}

// Start runs a command line in this process, with no cluster but what the line names.
func Start(t testing.TB, stdin io.Reader, args ...string) *Command {
	ctx, cancel := context.WithCancel(t.Context())
	c := &Command{Interrupt: cancel, result: Result{t: t, args: args}, done: make(chan struct{})}
	go func() {
		defer close(c.done)
		c.result.Code = cli.Execute(ctx, command.Env{In: stdin, Out: &c.Stdout, Err: &c.Stderr, Getenv: noEnvironment}, args)
	}()
	t.Cleanup(func() { <-c.done })
	return c
}

// Ended reports whether the command has exited.
func (c *Command) Ended() bool {
	select {
	case <-c.done:
		return true
	default:
		return false
	}
}

// Wait waits for the command to exit.
func (c *Command) Wait() Result {
	t := c.result.t
	t.Helper()
	if !Poll(c.Ended) {
		t.Fatalf("cnoctl %s never ended\n%s%s", strings.Join(c.result.args, " "), &c.Stdout, &c.Stderr)
	}
	c.result.Stdout, c.result.Stderr = c.Stdout.String(), c.Stderr.String()
	return c.result
}

// StartCnoctlWith is StartCnoctl with a standard input.
func (w *World) StartCnoctlWith(stdin io.Reader, args ...string) *Command {
	return Start(w.t, stdin, slices.Concat(args, []string{"--kubeconfig", w.CLIProxy.Kubeconfig})...)
}

// StartCnoctl runs a command line against the world in the background, with no terminal.
func (w *World) StartCnoctl(args ...string) *Command {
	return w.StartCnoctlWith(strings.NewReader(""), args...)
}

// Cnoctl runs a command line against the world, with no terminal.
func (w *World) Cnoctl(args ...string) Result {
	w.t.Helper()
	return w.StartCnoctl(args...).Wait()
}

// CnoctlReadOnly is Cnoctl for a command that must not so much as try a write.
func (w *World) CnoctlReadOnly(args ...string) Result {
	w.t.Helper()
	before := len(w.CLIWrites())
	result := w.Cnoctl(args...)
	if writes := w.CLIWrites()[before:]; len(writes) > 0 {
		w.t.Errorf("cnoctl %s wrote: %v", strings.Join(args, " "), writes)
	}
	return result
}
