package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/creack/pty"
	"sigs.k8s.io/yaml"

	"github.com/cnoctl/cnoctl/internal/cli/command"
	"github.com/cnoctl/cnoctl/internal/terminal"
)

// overlappingPools is a configuration with one error fewer than it has pools.
func overlappingPools(n int) string {
	return "apiVersion: operator.openshift.io/v1\nkind: Network\nmetadata: {name: cluster}\nspec:\n" +
		"  defaultNetwork: {type: OVNKubernetes}\n  serviceNetwork: [172.30.0.0/16]\n  clusterNetwork:\n" +
		strings.Repeat("  - {cidr: 10.128.0.0/14, hostPrefix: 23}\n", n)
}

func runWith(t *testing.T, out io.Writer, variables map[string]string, program, input, line string) {
	t.Helper()
	getenv := func(name string) string { return variables[name] }
	Execute(t.Context(), command.Env{Program: program, In: strings.NewReader(input), Out: out, Err: out, Getenv: getenv}, strings.Fields(line))
}

// onTerminal runs a command line on a pseudo-terminal of 60 columns.
func onTerminal(t *testing.T, variables map[string]string, input, line string) string {
	t.Helper()
	screen, device, err := pty.Open()
	if err == nil {
		err = pty.Setsize(screen, &pty.Winsize{Rows: 24, Cols: 60})
	}
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = screen.Close() }()
	shown := make(chan []byte)
	go func() {
		text, _ := io.ReadAll(screen) // the end of a terminal is an error
		shown <- text
	}()
	runWith(t, device, variables, "cnoctl", input, line)
	if err := device.Close(); err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(<-shown), "\r\n", "\n")
}

func widest(text string) (width int) {
	for line := range strings.SplitSeq(text, "\n") {
		width = max(width, len([]rune(line)))
	}
	return width
}

func TestATerminalGetsWrappedTextAndColourUnlessItDeclines(t *testing.T) {
	const line = "validate - --host-mtu 1500"
	if got := onTerminal(t, nil, overlappingPools(2), line); !strings.HasPrefix(got, "\x1b[31minvalid\x1b[39m") {
		t.Errorf("no colour: %q", got)
	}
	for name, value := range map[string]string{"NO_COLOR": "1", "TERM": "dumb"} {
		if got := onTerminal(t, map[string]string{name: value}, overlappingPools(2), line); strings.Contains(got, "\x1b") || widest(got) > 60 {
			t.Errorf("with %s=%s: %q", name, value, got)
		}
	}
	for _, format := range []string{"text", "json", "yaml"} {
		var pipe strings.Builder
		runWith(t, &pipe, nil, "cnoctl", overlappingPools(2), line+" -o "+format)
		if widest(pipe.String()) <= 80 || strings.Contains(pipe.String(), "\x1b") {
			t.Errorf("a pipe got %q", &pipe)
		}
		if format != "text" && onTerminal(t, nil, overlappingPools(2), line+" -o "+format) != pipe.String() {
			t.Errorf("%s differs on a terminal", format)
		}
	}
}

func TestThousandsOfErrorsAreCutShortInTextAndWholeInJSONAndYAML(t *testing.T) {
	for _, line := range []string{"validate - --host-mtu 1500", "render -f - --host-mtu 1500"} {
		var text strings.Builder
		runWith(t, &text, nil, "cnoctl", overlappingPools(1000), line)
		if text.Len() > 8000 || !strings.Contains(text.String(), "and 979 more") {
			t.Errorf("%s: %d bytes, ending %q", line, text.Len(), text.String()[max(text.Len()-200, 0):])
		}
		for format, decode := range map[string]func([]byte, any) error{
			"json": json.Unmarshal, "yaml": func(text []byte, into any) error { return yaml.Unmarshal(text, into) },
		} {
			var out strings.Builder
			env := command.Env{In: strings.NewReader(overlappingPools(1000)), Out: &out, Err: io.Discard, Getenv: func(string) string { return "" }}
			code := Execute(t.Context(), env, strings.Fields(line+" -o "+format))
			var result command.Failure
			if err := decode([]byte(out.String()), &result); err != nil || len(result.Errors) != 999 || code != command.ExitRefused {
				t.Errorf("%s -o %s: exit %d, %d errors, %v", line, format, code, len(result.Errors), err)
			}
		}
	}
}

func TestEveryHelpFitsEightyColumns(t *testing.T) {
	for _, cmd := range commands() {
		var out strings.Builder
		screen := &terminal.Screen{Writer: &out, Width: func() int { return 80 }}
		runWith(t, screen, nil, "cnoctl", "", strings.TrimPrefix(cmd.CommandPath(), "cnoctl")+" --help")
		if widest(out.String()) > 80 || !strings.Contains(out.String(), "Usage:") {
			t.Errorf("%s:\n%s", cmd.CommandPath(), &out)
		}
	}
}

func TestHelpGivesEachCommandAJob(t *testing.T) {
	_, rest, _ := strings.Cut(as(t, "cnoctl", "--help"), "Other commands:\n")
	rest, _, _ = strings.Cut(rest, "\n\n")
	for line := range strings.SplitSeq(rest, "\n") {
		if name, _, _ := strings.Cut(strings.TrimSpace(line), " "); name != "completion" && name != "version" {
			t.Errorf("add %q to helpByJob", name)
		}
	}
}

func TestRebootFlagsAreOfferedOnlyWhereNodesReboot(t *testing.T) {
	for line, offered := range map[string]bool{
		"mtu": true, "dual-stack": true, "gateway": false, "subnets": false, "cluster-network": false,
	} {
		if help := as(t, "cnoctl", "migrate", line, "--window", "Sat 08:00-20:00", "--help"); strings.Contains(help, "--window") != offered {
			t.Errorf("migrate %s:\n%s", line, help)
		}
	}
}

func TestAPluginNamesItsHostInHelpAndHints(t *testing.T) {
	for _, c := range []struct{ shell, path, want string }{
		{"/usr/bin/oc", "", "oc cno"},
		{"/usr/bin/watch", "/opt/oc.exe", "oc cno"},
		{"/usr/bin/kubectl", "/usr/bin/oc", "kubectl cno"}, // kubectl may be a link to oc
		{"", "", "kubectl cno"},
	} {
		for line, hint := range map[string]string{"--help": "  %s demo\n", "status --nope": "'%s status --help'"} {
			var out strings.Builder
			runWith(t, &out, map[string]string{"_": c.shell, "KUBECTL_PATH": c.path}, pluginProgram, "", line)
			if !strings.Contains(out.String(), fmt.Sprintf(hint, c.want)) {
				t.Errorf("%v, %s:\n%s", c, line, &out)
			}
		}
	}
	for _, cmd := range commands()[1:] {
		var out strings.Builder
		terminal.Line(&terminal.Screen{Writer: &out, Program: "oc cno"}, "cnoctl says: %s", cmd.CommandPath())
		if !strings.HasPrefix(out.String(), "cnoctl says: oc cno ") {
			t.Errorf("package terminal does not know this command: %s", &out)
		}
	}
}
