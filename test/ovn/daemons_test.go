//go:build ovn && linux

package ovn_test

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	h "github.com/cnoctl/cnoctl/test/harness"
	"github.com/cnoctl/cnoctl/test/lab"
)

// commandTimeout only turns a hang into a failure.
const commandTimeout = "--timeout=60"

// daemons are the programs of one machine, which share a network namespace and a folder.
type daemons struct {
	lab.Namespace
	dir     string
	running map[string]*exec.Cmd
	log     *h.Buffer
}

func newDaemons(ns lab.Namespace, log *h.Buffer) (*daemons, error) {
	// A test's own folder has too long a name for a socket.
	dir, err := os.MkdirTemp("", "ovn")
	return &daemons{Namespace: ns, dir: dir, running: map[string]*exec.Cmd{}, log: log}, err
}

func (d *daemons) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Env = []string{"OVS_SYSLOG_METHOD=null"}
	for _, variable := range []string{"OVS_RUNDIR", "OVN_RUNDIR", "OVS_SYSCONFDIR", "OVN_SYSCONFDIR"} {
		cmd.Env = append(cmd.Env, variable+"="+d.dir)
	}
	return cmd
}

// run runs a program that talks to the daemons. Its arguments are the words of a line, none of which holds a space.
func (d *daemons) run(program, format string, args ...any) error {
	cmd := d.command(program, append([]string{commandTimeout}, strings.Fields(fmt.Sprintf(format, args...))...)...)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", cmd, err, output)
	}
	return nil
}

func (d *daemons) start(name, program string, args ...string) error {
	cmd := d.command(program, append(args, "--pidfile="+name+".pid", "-vconsole:warn")...)
	cmd.Stderr = d.log
	if err := d.Do(cmd.Start); err != nil {
		return err
	}
	d.running[name] = cmd
	return nil
}

func (d *daemons) socket(database string) string { return filepath.Join(d.dir, database+".sock") }

// serve starts an empty database, and waits until it listens: a client that came too soon would back off for a second.
func (d *daemons) serve(name, schema string) error {
	file := filepath.Join(d.dir, name+".db")
	if output, err := d.command("ovsdb-tool", "create", file, filepath.Join(*packages, "root/usr/share", schema)).CombinedOutput(); err != nil {
		return fmt.Errorf("creating %s: %w: %s", file, err, output)
	}
	if err := d.start(name, "ovsdb-server", file, "--remote=punix:"+d.socket(name)); err != nil {
		return err
	}
	for began := time.Now(); ; time.Sleep(5 * time.Millisecond) {
		connection, err := net.Dial("unix", d.socket(name))
		if err == nil {
			return connection.Close()
		}
		if time.Since(began) > time.Minute {
			return err
		}
	}
}

// kill ends them as a loss of power would, and reports any that had ended before.
func (d *daemons) kill() (err error) {
	for _, cmd := range d.running {
		err = errors.Join(err, cmd.Process.Kill())
	}
	for name, cmd := range d.running {
		if ended := cmd.Wait(); ended == nil || ended.Error() != "signal: killed" {
			err = errors.Join(err, fmt.Errorf("%s had ended by itself: %s", name, cmd.ProcessState))
		}
	}
	return errors.Join(err, os.RemoveAll(d.dir))
}
