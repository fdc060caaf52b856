package harness

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os/exec"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/cnoctl/cnoctl/internal/operator"
	"github.com/cnoctl/cnoctl/internal/release"
	"github.com/cnoctl/cnoctl/internal/sandbox"
	"github.com/cnoctl/cnoctl/internal/sandbox/tether"
)

// podName is the same at every start, as for a pod whose node reboots.
const podName = "network-operator-0"

var errKilled = errors.New("killed")

// Operator runs a network operator, through the proxy, until the context ends.
type Operator func(ctx context.Context, proxy *sandbox.Proxy, log io.Writer) error

// Native is our operator, in this process.
func Native(ctx context.Context, proxy *sandbox.Proxy, log io.Writer) error {
	return NativeWith(nil)(ctx, proxy, log)
}

// NativeWith is Native with an environment, such as RELEASE_VERSION.
func NativeWith(env map[string]string) Operator {
	release := release.From(func(name string) string { return env[name] })
	return func(ctx context.Context, proxy *sandbox.Proxy, log io.Writer) error {
		return operator.Run(ctx, proxy.Config, operator.Options{
			Identity: podName, Release: release, MetricsAddress: "0", ProbeAddress: "0",
			Registry: prometheus.NewRegistry(), Log: logr.FromSlogHandler(slog.NewTextHandler(log, nil)),
		})
	}
}

func noEnvironment(string) string { return "" }

// Process is our operator as the program at path. It opens no port unless the flags say so.
func Process(path string, flags ...string) Operator {
	return func(ctx context.Context, proxy *sandbox.Proxy, log io.Writer) error {
		args := []string{"start", "--kubeconfig", proxy.Kubeconfig, "--metrics-bind-address=0", "--health-probe-bind-address=0"}
		cmd := exec.CommandContext(ctx, path, append(args, flags...)...)
		cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = []string{"POD_NAME=" + podName}, log, log, patience
		killed := func() bool { return errors.Is(context.Cause(ctx), errKilled) }
		cmd.Cancel = func() error {
			if killed() {
				return cmd.Process.Kill()
			}
			return cmd.Process.Signal(syscall.SIGTERM)
		}
		err := tether.Start(cmd)
		if err == nil {
			err = cmd.Wait()
		}
		// Wait reports the context's error only if the program exited with status 0.
		if !killed() && !errors.Is(err, context.Canceled) {
			return err
		}
		return nil
	}
}

type runningOperator struct {
	cancel context.CancelCauseFunc
	left   chan struct{}
}

// StartOperator starts the operator, and does not wait for it.
func (w *World) StartOperator() {
	ctx, cancel := context.WithCancelCause(context.Background())
	running := &runningOperator{cancel: cancel, left: make(chan struct{})}
	// The lock orders this against a hook that kills the operator.
	w.writes.hookMu.Lock()
	defer w.writes.hookMu.Unlock()
	w.operator = running
	go func() {
		defer close(running.left)
		if err := w.options.Operator(ctx, w.OperatorProxy, &w.operatorLog); err != nil || ctx.Err() == nil {
			w.t.Errorf("the operator failed or left unasked: %v", err)
		}
	}()
}

// ReplaceOperator stops the operator, if it runs, and starts another from now on.
func (w *World) ReplaceOperator(next Operator) {
	w.StopOperator()
	w.options.Operator = next
	w.StartOperator()
}

// StopOperator asks the operator to stop, and waits until it has.
func (w *World) StopOperator() { w.endOperator(context.Canceled) }

// KillOperator sends SIGKILL to a Process, and waits until it is gone. A hook may call it.
func (w *World) KillOperator() { w.endOperator(errKilled) }

func (w *World) endOperator(cause error) {
	if w.operator != nil {
		w.operator.cancel(cause)
		<-w.operator.left
	}
}
