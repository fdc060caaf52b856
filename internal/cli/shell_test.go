package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/cnoctl/cnoctl/internal/cli/command"
	"github.com/cnoctl/cnoctl/internal/testutil/golden"
)

func as(t *testing.T, program string, args ...string) string {
	t.Helper()
	var out, errOut strings.Builder
	if code := Execute(t.Context(), command.Env{Program: program, Out: &out, Err: &errOut, Getenv: func(string) string { return "" }}, args); code != 0 {
		t.Fatalf("%s %q: exit %d: %s", program, args, code, &errOut)
	}
	return out.String()
}

// commands lists cnoctl's commands as users get them.
func commands() (all []*cobra.Command) {
	a := newApp(command.Env{Getenv: func(string) string { return "" }})
	root := a.rootCommand()
	a.fitToShell(root, nil)
	visit(root, func(cmd *cobra.Command) {
		if !cmd.Hidden {
			all = append(all, cmd)
		}
	})
	return all
}

func isGroup(cmd *cobra.Command) bool {
	return cmd.HasSubCommands() && !cmd.LocalNonPersistentFlags().HasFlags()
}

func TestAPluginIsNamedAsItWasTyped(t *testing.T) {
	for _, program := range []string{"/usr/local/bin/kubectl-cno", "kubectl-cno.exe"} {
		help := as(t, program, "migrate", "mtu", "--help")
		if !strings.Contains(help, "kubectl cno migrate mtu --to N [flags]") || !strings.Contains(help, "kubectl cno migrate mtu --to 1354") {
			t.Errorf("%s:\n%s", program, help)
		}
	}
}

func TestCompletionOffersCommandsAndChoicesAndNoStrayFiles(t *testing.T) {
	for line, want := range map[string]string{"mig": "migrate\t", "ipsec enable --mode ": "full\nexternal\n:4\n", "status -o ": "text\njson\nyaml\nmarkdown\n:4\n", "status ": ":4\n"} {
		if got := as(t, completerProgram, strings.Split(line, " ")...); !strings.HasPrefix(got, want) {
			t.Errorf("%q gives %q, want %q", line, got, want)
		}
	}
	if script := as(t, "cnoctl", "completion", "bash"); !strings.Contains(script, "__start_cnoctl") {
		t.Errorf("no bash completion: %.200s", script)
	}
}

func TestEveryCommandHasAnExampleWhoseFlagsExist(t *testing.T) {
	for _, cmd := range commands() {
		if !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s has no example of itself", cmd.CommandPath())
		}
		for line := range strings.Lines(cmd.Example) {
			_, typed, found := strings.Cut(line, " cnoctl ")
			if end := strings.IndexAny(typed, "|#>&"); end >= 0 {
				typed = typed[:end]
			}
			target, rest, err := commands()[0].Find(strings.Fields(typed))
			if err == nil {
				err = target.ParseFlags(rest)
			}
			if found && err != nil {
				t.Errorf("%q: %v", line, err)
			}
		}
	}
}

func TestGeneratedCommandReference(t *testing.T) {
	var page strings.Builder
	for _, cmd := range commands() {
		if isGroup(cmd) && cmd.HasParent() && cmd.Name() != "completion" || strings.Contains(cmd.CommandPath(), "completion ") {
			continue
		}
		about := cmd.Short + "."
		if cmd.Long != "" && cmd.Name() != "completion" {
			about = cmd.Long
		}
		fmt.Fprintf(&page, "## %s\n\n%s\n\n```\n%s\n", strings.TrimSuffix(cmd.UseLine(), " [flags]"), about, cmd.Example)
		if flags := cmd.LocalFlags().FlagUsages(); flags != "" {
			fmt.Fprintf(&page, "\n%s", flags)
		}
		page.WriteString("```\n\n")
	}
	golden.Section(t, "../../docs/reference/commands.md", page.String())
}
