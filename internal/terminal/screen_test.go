package terminal

import (
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"
)

func onScreen(width int, colour bool, write func(io.Writer)) string {
	var out strings.Builder
	write(&Screen{Writer: &out, Width: func() int { return width }, Colour: colour})
	return out.String()
}

func lineOn(width int, line string) string {
	return onScreen(width, false, func(w io.Writer) { Line(w, "%s", line) })
}

func TestALineWrapsAtWordsUnderAHangingIndent(t *testing.T) {
	for line, want := range map[string]string{
		"Warning: the hosts' present MTU is not known":   "Warning: the hosts' present\n  MTU is not known\n",
		"  1. Prepare every node to accept MTU 1400":     "  1. Prepare every node to\n     accept MTU 1400\n",
		"  --yes   do not ask before anything is done":   "  --yes   do not ask before\n          anything is done\n",
		"Note: 網路 網路 網路 網路 網路 網路":                        "Note: 網路 網路 網路 網路 網路\n  網路\n",
		"see a-name-that-is-longer-than-any-row-is here": "see\n  a-name-that-is-longer-than-any-row-is\n  here\n",
		"It is paused; run: cnoctl resume --pool gpu":    "It is paused; run:\n  cnoctl resume --pool gpu\n",
		"It is unsafe, so run `cnoctl force-reset` now":  "It is unsafe, so run\n  `cnoctl force-reset` now\n",
		"Error: cnoctl cannot read a file of that size":  "Error: cnoctl cannot read a\n  file of that size\n",
		"To stop, run: cnoctl pause. No step starts":     "To stop, run: cnoctl pause. No\n  step starts\n",
	} {
		if diff := cmp.Diff(want, lineOn(30, line)); diff != "" {
			t.Error(diff)
		}
		var pipe strings.Builder
		if Line(&pipe, "%s", line); pipe.String() != line+"\n" {
			t.Errorf("a pipe got %q", &pipe)
		}
	}
}

func TestWrappingKeepsEveryWordAndFitsTheWidth(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	words := []string{"a", "pool", "網路", "e\u0301", "worker-10", "1.", "-", "next:", " ", Good("done"), Bad("not ready"), "\x1b"}
	for range 500 {
		var line string
		for range random.IntN(40) {
			line += words[random.IntN(len(words))] + " "
		}
		line, width := line+"end", 24+random.IntN(100)
		got := onScreen(width, true, func(w io.Writer) { Line(w, "%s", line) })
		for row := range strings.SplitSeq(got, "\n") {
			if columnsOf(row) > width {
				t.Fatalf("%q is wider than %d", row, width)
			}
		}
		if diff := cmp.Diff(strings.Fields(Clean(line)), strings.Fields(colourCode.ReplaceAllString(got, ""))); diff != "" {
			t.Fatal(diff)
		}
	}
}

func TestAShellReadsAWrappedCommandAsItWasWritten(t *testing.T) {
	arguments := func(command string) string {
		out, err := exec.CommandContext(t.Context(), "sh", "-c", `oc() { printf '[%s]' "$@"; }; `+command).CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v: %s", command, err, out)
		}
		return string(out)
	}
	const command = `oc -n openshift-network-operator patch network cluster -p '{"spec": {"a":  "b, c"}}' --reason "two words"  # and a remark`
	for _, width := range []int{30, 50, 80} {
		for _, text := range []string{
			lineOn(width, "It is unmanaged; next: "+command),
			onScreen(width, false, func(w io.Writer) { Table(w, [][]string{{"Next:", command}}) }),
		} {
			_, rest, _ := strings.Cut(text, "oc ")
			if pasted := "oc " + rest; arguments(pasted) != arguments(command) || !strings.Contains(pasted, "\\\n") {
				t.Errorf("at %d columns:\n%s", width, text)
			}
		}
	}
}

func TestATableWrapsItsLastColumnOrMovesCellsBeneathTheirRow(t *testing.T) {
	for want, rows := range map[string][][]string{
		"網路:     \x1b[32mok\x1b[39m\nWaiting:  the drain of worker-1 is held\n          by a budget\n": {
			{"網路:", Good("ok")}, {"Waiting:", "the drain of worker-1 is held by a budget"},
		},
		"ID  KIND          STARTED\n1   MTUMigration  2026-01-02 10:00:00\n    requested by: system:admin\n": {
			{"ID", "KIND", "STARTED", "REQUESTED BY", "TICKET"}, {"1", "MTUMigration", "2026-01-02 10:00:00", "system:admin", "-"},
		},
	} {
		if diff := cmp.Diff(want, onScreen(40, true, func(w io.Writer) { Table(w, rows) })); diff != "" {
			t.Error(diff)
		}
	}
}

func TestALongWordMovesItsCellBeneathTheRow(t *testing.T) {
	const path = "/etc/NetworkManager/conf.d/99-bond0-mtu.conf"
	got := onScreen(60, false, func(w io.Writer) {
		Table(w, [][]string{{"DEVICE", "AFTER A BOOT", "FROM"}, {"bond0", "9000", path}, {"  eno1", "9000", "bond0"}})
	})
	if want := "DEVICE  AFTER A BOOT\nbond0   9000\n    from: " + path + "\n  eno1  9000\n      from: bond0\n"; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestAPluginRenamesCommandsAndNotQuotedValues(t *testing.T) {
	got := rename("\"cnoctl apply\" is no name; run `cnoctl abort`, or: cnoctl resume", "oc cno")
	if want := "\"cnoctl apply\" is no name; run `oc cno abort`, or: oc cno resume"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestRowsAreNeverWiderThanAsked(t *testing.T) {
	got := Rows(io.Discard, "▸ now restart ovnkube-node on 網路網路網路網路網路網路", 19)
	if diff := cmp.Diff([]string{"▸ now restart", "  ovnkube-node on", "  網路網路網路網路", "網路網路"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyMarksAndLabelsAreColoured(t *testing.T) {
	write := func(w io.Writer) { Line(w, "Error: %s %s", Attention("a\x1b[2J"), "\x1b[31m\x001") }
	if got, want := onScreen(80, true, write), "\x1b[31mError\x1b[39m: \x1b[33m"+`a\x1b[2J`+"\x1b[39m "+`\x1b[31m\x001`+"\n"; got != want {
		t.Errorf("in colour: %q, want %q", got, want)
	}
	if got, want := onScreen(80, false, write), `Error: a\x1b[2J \x1b[31m\x001`+"\n"; got != want {
		t.Errorf("plain: %q, want %q", got, want)
	}
}

func TestAPromptLeavesRoomForTheAnswer(t *testing.T) {
	got := onScreen(30, false, func(w io.Writer) { _ = Prompt(w, "This is prod.", "Go ahead? [y/N]") })
	if want := "This is prod.\nGo ahead? [y/N] "; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestYAMLReadsBackAsTheJSONAndSteersNoTerminal(t *testing.T) {
	value := map[string]any{"number": int64(1) << 60, "empty": []string{}, "none": nil, "yes": true}
	for i, text := range []string{
		"", "no", "On", "null", "true", "1400", "1:20", "0o7", "~", "a: b", "a #b", "a ", "<<", "a\nb", "2026-01-02",
		"\x1b[2J\u009b\u202e\u2028\x7f", "網路😀", strings.Repeat("long ", 50),
	} {
		value[fmt.Sprint("value", i)], value[text] = text, i
	}
	asYAML := onScreen(20, true, func(w io.Writer) {
		if err := YAML(w, value); err != nil {
			t.Fatal(err)
		}
	})
	want, _ := json.Marshal(value)
	got, err := yaml.YAMLToJSON([]byte(asYAML))
	if err != nil || string(got) != string(want) {
		t.Errorf("%v:\n%s\nreads as %s\nand not %s", err, asYAML, got, want)
	}
	if strings.ContainsFunc(asYAML, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) || !strings.Contains(asYAML, "\nnone: null\n") {
		t.Errorf("got %q", asYAML)
	}
}
