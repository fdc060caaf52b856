package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cnoctl/cnoctl/internal/cli/command"
	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/migrations"
)

// withoutCluster runs a command line with an empty kubeconfig, so that it can reach no cluster.
func withoutCluster(t *testing.T, line string) (code int, stdout, stderr string) {
	t.Helper()
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	if err := os.WriteFile(kubeconfig, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	var out, errOut strings.Builder
	env := command.Env{In: strings.NewReader(""), Out: &out, Err: &errOut, Getenv: func(string) string { return "" }}
	code = Execute(t.Context(), env, append([]string{"--kubeconfig", kubeconfig}, strings.Fields(line)...))
	return code, out.String(), errOut.String()
}

func TestABadCommandLineIsAUsageError(t *testing.T) {
	for line, want := range map[string]string{
		"migrate mtu":                          `"to" not set`,
		"migrate mtu --to abc":                 "number of bytes",
		"migrate mtu --to -1":                  "number of bytes",
		"migrate mtu --to 0":                   "number of bytes",
		"migrate mtu --to 0x578":               "number of bytes",
		"migrate mtu --to 4294968696":          "number of bytes",
		"migrate mtu --to 1354 extra":          "extra",
		"migrate mtu --to 1354 --timeout -1s":  "length of time",
		"migrate":                              "needs a subcommand:\n  cluster-network  ",
		"statsu":                               `did you mean "status"`,
		"\x1b[2J":                              `\x1b[2J`,
		"ipsec enable --mode half":             "full, external",
		"status -o xml":                        "text, json, yaml",
		"check mtu --node-timeout 0":           "above zero",
		"check mtu -l =b=":                     "--selector",
		"migrate mtu --to 1354 --image mine":   "needs --check",
		"status --nope":                        "--nope",
		"status -o markdown":                   "only for history",
		"pause --dry-run -o markdown":          "only for history",
		"ipsec enable -o markdown":             "needs --dry-run",
		"ipsec enable --out=":                  "name of a file",
		"ipsec enable --out x --dry-run=false": "changes nothing",
		"ipsec enable --ticket=":               "must not be empty",
		"ipsec enable --ticket=a\x1b":          "plain text",
		"ipsec disable --live":                 "needs --restore-mtu",
		"ipsec enable --mode external --live":  "always takes a reboot",
		"migrate gateway --to local --live":    "--live",
		"history 1 2":                          "at most 1",
		"sandbox":                              `"dir" not set`,
	} {
		code, stdout, stderr := withoutCluster(t, line)
		if code != 2 || stdout != "" || !strings.Contains(stderr, want) || !strings.Contains(stderr, "--help") {
			t.Errorf("%q: exit %d, stdout %q, stderr %q", line, code, stdout, stderr)
		}
	}
}

func TestWithoutAClusterEachCommandFailsInJSONToo(t *testing.T) {
	for _, line := range []string{"status", "history", "resume", "force-reset --yes", "ipsec enable --yes", "ipsec disable --yes", "migrate mtu --to 1354 --yes"} {
		code, stdout, stderr := withoutCluster(t, line+" -o json")
		var result command.Failure
		if err := json.Unmarshal([]byte(stdout), &result); err != nil || code != 1 || result.ExitCode != 1 || !strings.Contains(stderr, "no cluster") {
			t.Errorf("%q: exit %d, stdout %q, stderr %q", line, code, stdout, stderr)
		}
	}
}

func TestHelpAndVersionNeedNoCluster(t *testing.T) {
	for line, want := range map[string]string{"": "Exit status", "migrate mtu --help": "--dry-run", "version -o JSON": `"recordVersion": 2`} {
		if code, stdout, stderr := withoutCluster(t, line); code != 0 || stderr != "" || !strings.Contains(stdout, want) {
			t.Errorf("%q: exit %d, stdout %q, stderr %q", line, code, stdout, stderr)
		}
	}
}

func TestAWrappedErrorKeepsItsExitCode(t *testing.T) {
	cause := errors.New("cause")
	for err, want := range map[error]int{
		cause: 1, &command.UsageError{Err: cause}: 2, &migrations.Refusal{Verdict: "unsafe"}: 3, &control.Refused{Reason: "no"}: 3, &command.UnderWayError{Err: cause}: 4,
	} {
		if got := command.Classify(fmt.Errorf("while testing: %w", err)).ExitCode; got != want {
			t.Errorf("%T: exit %d, want %d", err, got, want)
		}
	}
}

func TestALeadingZeroIsNotOctal(t *testing.T) {
	var mtu command.MTUFlag
	if err := mtu.Set("01400"); err != nil || mtu != 1400 {
		t.Errorf("got %d, %v", mtu, err)
	}
}
