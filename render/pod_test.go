package render_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
)

const nodeName = "node-1.example.test"

// fakePod runs a rendered container's commands in a scratch tree. Its PATH
// holds a few file tools and fakes of the rest, so nothing reaches the machine.
type fakePod struct {
	t         *testing.T
	root      string
	container corev1.Container
	env       map[string]string
}

func newPod(t *testing.T, all rendered, container string) *fakePod {
	t.Helper()
	c, spec := all.container(t, container)
	p := &fakePod{t: t, root: t.TempDir(), container: c, env: map[string]string{}}
	for _, e := range c.Env {
		p.env[e.Name] = p.expand(e.Value)
		if e.ValueFrom != nil {
			p.env[e.Name] = map[string]string{"spec.nodeName": nodeName, "metadata.name": "pod-1"}[e.ValueFrom.FieldRef.FieldPath]
		}
	}
	for _, m := range c.VolumeMounts {
		must(t, os.MkdirAll(p.root+m.MountPath, 0o755))
		v := spec.Volumes[slices.IndexFunc(spec.Volumes, func(v corev1.Volume) bool { return v.Name == m.Name })]
		if v.ConfigMap != nil && v.ConfigMap.Optional == nil {
			for file, text := range all.files(t, v.ConfigMap.Name) {
				p.write(m.MountPath+"/"+file, text)
			}
		}
	}

	for _, name := range strings.Fields(`ovn-controller ovn-northd ovn-nbctl ovn-sbctl ovn-appctl ovs-appctl
		chroot sysctl kubectl pgrep sleep tail /usr/share/ovn/scripts/ovn-ctl /usr/libexec/platform-python`) {
		p.fake(name, "")
	}
	p.fake("ovs-vsctl", `[[ $* != *br-exists* ]]`)
	p.fake("ip", `[[ $1 != link ]]`)
	p.fake("nft", `[[ $1 != -f ]] || cat >"$SCRIPT_ROOT/nft-input"`)
	p.fakeOVNKube("--cluster-manager-v4-transit-subnet value", "--cluster-manager-v6-transit-subnet value", "--conntrack-zone value")
	p.write("/usr/libexec/cni/ovn-k8s-cni-overlay", "plugin")
	for _, tool := range strings.Fields("base64 cat cp date grep mkdir mv openssl rm sed stat") {
		path, err := exec.LookPath(tool)
		must(t, err)
		must(t, os.Symlink(path, p.root+"/bin/"+tool))
	}
	return p
}

// expand does what the kubelet does to a command, an argument or a variable.
func (p *fakePod) expand(text string) string {
	return regexp.MustCompile(`\$\$|\$\([^)]*\)`).ReplaceAllStringFunc(text, func(match string) string {
		if match == "$$" {
			return "$"
		}
		if value, ok := p.env[match[2:len(match)-1]]; ok {
			return value
		}
		return match
	})
}

func (p *fakePod) write(path, text string) {
	must(p.t, os.MkdirAll(filepath.Dir(p.root+path), 0o755))
	must(p.t, os.WriteFile(p.root+path, []byte(text), 0o755))
}

// read returns a file's content, or "" if there is none.
func (p *fakePod) read(path string) string {
	text, err := os.ReadFile(p.root + path)
	if !os.IsNotExist(err) {
		must(p.t, err)
	}
	return string(text)
}

// fake installs a program that records its arguments and then runs body.
func (p *fakePod) fake(path, body string) {
	if !filepath.IsAbs(path) {
		path = "/bin/" + path
	}
	p.write(path, "#!/bin/bash\n"+`printf '%s\0' "$@" $'\1' >>"$SCRIPT_ROOT/calls-${0##*/}"`+"\n"+body+"\n")
}

func (p *fakePod) fakeOVNKube(help ...string) {
	p.fake("ovnkube", `[[ $1 != --help ]] || echo "   `+strings.Join(help, "\n   ")+`"`)
}

// calls returns the arguments of each run of a fake, with paths as a pod sees them.
func (p *fakePod) calls(program string) (calls [][]string) {
	for call := range strings.SplitSeq(strings.ReplaceAll(p.read("/calls-"+program), p.root, ""), "\x00\x01\x00") {
		if call != "" {
			calls = append(calls, strings.Split(call, "\x00"))
		}
	}
	return calls
}

func (p *fakePod) lastCall(program string) []string {
	p.t.Helper()
	calls := p.calls(program)
	if len(calls) == 0 {
		p.t.Fatalf("%s never ran", program)
	}
	return calls[len(calls)-1]
}

// called says whether some run of program had these words in a row.
func (p *fakePod) called(program, words string) bool {
	return slices.ContainsFunc(p.calls(program), func(args []string) bool { return strings.Contains(strings.Join(args, " "), words) })
}

func (p *fakePod) command(argv []string) *exec.Cmd {
	cmd := exec.CommandContext(p.t.Context(), argv[0], append([]string{p.root + argv[1]}, argv[2:]...)...)
	cmd.Dir = p.root
	cmd.Env = []string{"PATH=" + p.root + "/bin", "SCRIPT_ROOT=" + p.root}
	for name, value := range p.env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

func (p *fakePod) entrypoint() (argv []string) {
	for _, arg := range slices.Concat(p.container.Command, p.container.Args) {
		argv = append(argv, p.expand(arg))
	}
	return argv
}

func (p *fakePod) succeeds(argv []string) *fakePod {
	p.t.Helper()
	if out, err := p.command(argv).CombinedOutput(); err != nil {
		p.t.Fatalf("%v: %v\n%s", argv, err, out)
	}
	return p
}

func (p *fakePod) fails(argv []string, message string) {
	p.t.Helper()
	if out, err := p.command(argv).CombinedOutput(); err == nil || !strings.Contains(string(out), message) {
		p.t.Fatalf("%v: want a failure saying %q, got %v\n%s", argv, message, err, out)
	}
}

func (p *fakePod) run() *fakePod {
	p.t.Helper()
	return p.succeeds(p.entrypoint())
}

// stayUp is the body of a fake daemon.
const stayUp = `echo up >"$SCRIPT_ROOT/up"; exec /bin/sleep 60`

// runAndStop sends TERM once a fake reaches stayUp, and wants a clean exit.
func (p *fakePod) runAndStop() {
	p.t.Helper()
	cmd := p.command(p.entrypoint())
	cmd.Stderr = os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	must(p.t, cmd.Start())
	// As the runtime would, end whatever the container leaves behind.
	defer func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }()
	for deadline := time.Now().Add(30 * time.Second); p.read("/up") == ""; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.t.Fatal("the daemon never started")
		}
	}
	must(p.t, cmd.Process.Signal(syscall.SIGTERM))
	must(p.t, cmd.Wait())
}

func wantArgs(t *testing.T, got []string, want ...string) {
	t.Helper()
	for _, arg := range want {
		if !slices.Contains(got, arg) {
			t.Errorf("no %q in %q", arg, got)
		}
	}
}
