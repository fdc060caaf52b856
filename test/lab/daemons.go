//go:build linux

package lab

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// commandTimeout only turns a hang into a failure.
const commandTimeout = "--timeout=60"

// Daemons are the programs of Open vSwitch and OVN on one machine, which share a network namespace and a folder.
type Daemons struct {
	Namespace
	Dir     string
	running map[string]*exec.Cmd
	log     io.Writer
}

// NewDaemons makes the folder, and starts nothing.
func NewDaemons(ns Namespace, log io.Writer) (*Daemons, error) {
	// A test's own folder has too long a name for a socket.
	dir, err := os.MkdirTemp("", "ovn")
	return &Daemons{Namespace: ns, Dir: dir, running: map[string]*exec.Cmd{}, log: log}, err
}

func (d *Daemons) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Env = []string{"OVS_SYSLOG_METHOD=null"}
	for _, variable := range []string{"OVS_RUNDIR", "OVN_RUNDIR", "OVS_SYSCONFDIR", "OVN_SYSCONFDIR"} {
		cmd.Env = append(cmd.Env, variable+"="+d.Dir)
	}
	return cmd
}

// Run runs a program that talks to the daemons. Its arguments are the words of a line, none of which holds a space.
func (d *Daemons) Run(program, format string, args ...any) error {
	cmd := d.command(program, append([]string{commandTimeout}, strings.Fields(fmt.Sprintf(format, args...))...)...)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", cmd, err, output)
	}
	return nil
}

// Start starts a daemon in the namespace.
func (d *Daemons) Start(name, program string, args ...string) error {
	cmd := d.command(program, append(args, "--pidfile="+name+".pid", "-vconsole:warn")...)
	cmd.Stderr = d.log
	if err := d.Do(cmd.Start); err != nil {
		return err
	}
	d.running[name] = cmd
	return nil
}

// Socket is where a database is served.
func (d *Daemons) Socket(database string) string { return filepath.Join(d.Dir, database+".sock") }

// Serve starts an empty database, and waits until it listens: a client that came too soon would back off for a second.
func (d *Daemons) Serve(name, schema string) error {
	file := filepath.Join(d.Dir, name+".db")
	if output, err := d.command("ovsdb-tool", "create", file, schema).CombinedOutput(); err != nil {
		return fmt.Errorf("creating %s: %w: %s", file, err, output)
	}
	if err := d.Start(name, "ovsdb-server", file, "--remote=punix:"+d.Socket(name)); err != nil {
		return err
	}
	for began := time.Now(); ; time.Sleep(5 * time.Millisecond) {
		connection, err := net.Dial("unix", d.Socket(name))
		if err == nil {
			return connection.Close()
		}
		if time.Since(began) > time.Minute {
			return err
		}
	}
}

// Kill ends them as a loss of power would, and reports any that had ended before.
func (d *Daemons) Kill() (err error) {
	for _, cmd := range d.running {
		err = errors.Join(err, cmd.Process.Kill())
	}
	for name, cmd := range d.running {
		if ended := cmd.Wait(); ended == nil || ended.Error() != "signal: killed" {
			err = errors.Join(err, fmt.Errorf("%s had ended by itself: %s", name, cmd.ProcessState))
		}
	}
	return errors.Join(err, os.RemoveAll(d.Dir))
}

// Process is that of a daemon which has been started.
func (d *Daemons) Process(name string) *os.Process { return d.running[name].Process }
