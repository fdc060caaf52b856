package hack_test

import (
	"path/filepath"
	"testing"

	h "github.com/cnoctl/cnoctl/test/harness"
)

func TestScriptsPassShellcheck(t *testing.T) {
	scripts, err := filepath.Glob(inRepository(t, "hack/*.sh"))
	h.Must(t, err)
	newDesk(t).run(0, "shellcheck", scripts...)
}

func TestProgramsAreBuiltIntoTheFolderOfTheirPlatform(t *testing.T) {
	d := newDesk(t)
	d.fake("go", `case $* in "env GOOS") echo linux ;; "env GOARCH") echo amd64 ;; *) echo "in $PWD" ;; esac`)
	d.env = append(d.env, "VERSION=v1")
	expectText(t, d.run(0, inRepository(t, "hack/build-go.sh")), "in "+inRepository(t, ""))
	expectText(t, d.read("go.calls"), "version.stamp=v1 -o _output/linux/amd64/ ./cmd/...")
}

func TestTheImageIsBuiltByPodmanOrBUILDCMD(t *testing.T) {
	const flags = " --file Containerfile --build-arg VERSION=v1 --tag example.test/cno:v1 --pull .\n"
	script := inRepository(t, "hack/build-image.sh")
	for command, c := range map[string]struct{ program, verb string }{
		"": {"podman", "build"}, "builder": {"builder", "build"}, "builder bud --layers": {"builder", "bud --layers"},
	} {
		d := newDesk(t)
		d.fake(c.program, "test -f Containerfile")
		d.env = append(d.env, "BUILDCMD="+command, "REPO=example.test/cno", "VERSION=v1")
		if out := d.run(0, script, "--pull"); out != "example.test/cno:v1\n" {
			t.Errorf("BUILDCMD=%q printed %q", command, out)
		}
		expectText(t, d.read(c.program+".calls"), c.verb+flags)
		d.fake(c.program, "exit 7")
		d.run(7, script)
	}
	d := newDesk(t)
	d.env = append(d.env, "BUILDCMD=no-such-builder")
	expectText(t, d.run(1, script), "no-such-builder is not installed")
}
