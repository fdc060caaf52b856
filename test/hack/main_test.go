// Package hack_test runs the scripts in hack/, and checks the manifests.
package hack_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	h "github.com/cnoctl/cnoctl/test/harness"
)

var suite h.Suite

func TestMain(m *testing.M) { suite.Main(m) }

// desk is a developer's machine: a home folder with no kubeconfig, and a PATH that fakes can join.
type desk struct {
	t    *testing.T
	home string
	env  []string
}

func newDesk(t *testing.T) *desk {
	t.Helper()
	d := &desk{t: t, home: t.TempDir()}
	path := strings.Join([]string{d.path("bin"), os.Getenv("KUBEBUILDER_ASSETS"), os.Getenv("PATH")}, ":")
	d.env = []string{"HOME=" + d.home, "PATH=" + path}
	return d
}

func (d *desk) path(name string) string { return filepath.Join(d.home, name) }

func (d *desk) write(name, text string) string {
	h.Must(d.t, os.MkdirAll(filepath.Dir(d.path(name)), 0o755))
	h.Must(d.t, os.WriteFile(d.path(name), []byte(text), 0o700))
	return d.path(name)
}

// read returns a file's content, or "" if there is none.
func (d *desk) read(name string) string {
	text, err := os.ReadFile(d.path(name))
	if !os.IsNotExist(err) {
		h.Must(d.t, err)
	}
	return string(text)
}

// fake installs a program that adds its arguments to NAME.calls and then runs body.
func (d *desk) fake(name, body string) string {
	return d.write("bin/"+name, "#!/bin/bash\nset -eu\necho \"$*\" >>\"$HOME/"+name+".calls\"\n"+body+"\n")
}

func (d *desk) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(d.t.Context(), "/usr/bin/env", append([]string{program}, args...)...)
	cmd.Dir, cmd.Env = d.home, d.env
	return cmd
}

// run checks the exit status, and returns all that was printed.
func (d *desk) run(status int, program string, args ...string) string {
	d.t.Helper()
	cmd := d.command(program, args...)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status {
		d.t.Fatalf("%s %q: want status %d, got %v\n%s", program, args, status, err, out)
	}
	return string(out)
}

func inRepository(t *testing.T, name string) string {
	t.Helper()
	path, err := filepath.Abs(filepath.Join("../..", name))
	h.Must(t, err)
	return path
}

func expectText(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
}
