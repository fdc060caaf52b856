// Package realstock runs a build of the stock Cluster Network Operator against a sandbox.
//
// It needs Linux and unshare, because stock gets a private /etc with a CA bundle. Stock listens on loopback and gets
// only the sandbox's kubeconfig. This package's own test runs with:
//
//	STOCK_DIR=/path/to/build RELEASE=4.22 go test ./internal/sandbox/realstock
package realstock

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	"github.com/cnoctl/cnoctl/internal/sandbox/tether"
)

const (
	program     = "cluster-network-operator"
	namespace   = "openshift-network-operator"
	stopTimeout = 20 * time.Second
	// caBundle is the one place where stock looks for the system's CAs.
	caBundle = "etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem"
)

// Options says which build to run.
type Options struct {
	// Dir holds the program cluster-network-operator and its folders bindata and manifests. It is only read.
	Dir string
	// Kubeconfig is the server's own by default.
	Kubeconfig string
	// Log receives the program's output. By default that is dropped.
	Log io.Writer
}

// Process is a running stock operator.
type Process struct {
	cmd  *exec.Cmd
	done chan struct{}
	// err is set before done is closed.
	err error
}

// Start runs stock against a server that has a cluster of the build's release and no other network
// operator. The build's CRDs replace the server's. It does not wait for stock to become available;
// ctx bounds only the start.
func Start(ctx context.Context, server *sandbox.Server, opts Options) (*Process, error) {
	b, err := readBuild(opts.Dir)
	if err != nil {
		return nil, err
	}
	release, err := Prepare(ctx, server)
	if err == nil {
		err = becomeRelease(ctx, server, b, release)
	}
	if err != nil {
		return nil, fmt.Errorf("prepare the cluster for stock: %w", err)
	}
	scratch, err := os.MkdirTemp("", "cnoctl-stock-")
	if err != nil {
		return nil, err
	}
	cmd, err := b.command(server, cmp.Or(opts.Kubeconfig, server.Kubeconfig), scratch, release)
	if err == nil {
		cmd.Stdout = cmp.Or(opts.Log, io.Discard)
		cmd.Stderr = cmd.Stdout
		err = tether.Start(cmd)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start stock: %w", err), os.RemoveAll(scratch))
	}
	p := &Process{cmd: cmd, done: make(chan struct{})}
	go func() {
		defer close(p.done)
		p.err = errors.Join(cmd.Wait(), os.RemoveAll(scratch))
	}()
	return p, nil
}

// command runs stock in a mount namespace of its own, with an /etc that holds
// only a CA bundle. Each program execs the next, so signals reach stock.
func (b *build) command(server *sandbox.Server, kubeconfig, scratch, release string) (*exec.Cmd, error) {
	if err := b.copyTemplates(scratch); err != nil {
		return nil, err
	}
	bundle := filepath.Join(scratch, caBundle)
	if err := os.MkdirAll(filepath.Dir(bundle), 0o700); err != nil {
		return nil, err
	}
	if err := os.WriteFile(bundle, server.Config.CAData, 0o600); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	cmd := exec.Command("unshare", "--map-root-user", "--mount", "--propagation", "private",
		"/bin/sh", "-c", `mount --bind "$0" /etc && exec "$@"`, filepath.Join(scratch, "etc"),
		filepath.Join(b.dir, program), "start", "--kubeconfig", kubeconfig, "--namespace", namespace,
		"--listen", listener.Addr().String())
	cmd.Dir, cmd.Env = scratch, b.environment(scratch, release)
	return cmd, listener.Close()
}

// Pid is the process's ID.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// Done is closed when the process has ended, for whatever reason.
func (p *Process) Done() <-chan struct{} { return p.done }

// Stop sends SIGTERM, on which stock gives up its Lease, and waits. It may be
// called again, or after Kill; it fails only if stock cannot be signalled.
func (p *Process) Stop() error {
	if err := p.signal(syscall.SIGTERM); err != nil {
		return err
	}
	select {
	case <-p.done:
		return nil
	case <-time.After(stopTimeout):
		return p.Kill()
	}
}

// Kill sends SIGKILL and waits. A new process must then wait out the Lease.
func (p *Process) Kill() error {
	if err := p.signal(syscall.SIGKILL); err != nil {
		return err
	}
	<-p.done
	return nil
}

// Err says how the process ended, and is nil while it runs.
func (p *Process) Err() error {
	select {
	case <-p.done:
		return p.err
	default:
		return nil
	}
}

func (p *Process) signal(sig os.Signal) error {
	if err := p.cmd.Process.Signal(sig); !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	return nil
}
