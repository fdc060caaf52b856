package cli

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/cnoctl/cnoctl/internal/cli/command"
)

// The names under which kubectl and oc run a plugin, and ask it to complete a line.
const (
	pluginProgram    = "kubectl-cno"
	completerProgram = "kubectl_complete-cno"
)

// fitToShell adds completion and the groups' examples, and names the commands as the
// user typed them. It returns the arguments to run.
func (a *app) fitToShell(root *cobra.Command, args []string) []string {
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	for _, shell := range completion.Commands() {
		shell.Example = "  cnoctl completion " + shell.Name() + " > FILE"
	}
	completion.Example = "  source <(cnoctl completion bash)"
	cobra.CheckErr(root.RegisterFlagCompletionFunc("context", a.completeContext))
	visit(root, addCompletion)
	visit(root, func(cmd *cobra.Command) {
		if cmd.Example == "" {
			cmd.Example = firstExamples(cmd.Commands())
		}
	})
	switch programName(a.Program) {
	case completerProgram:
		return append([]string{cobra.ShellCompRequestCmd}, args...)
	case pluginProgram:
		name := pluginHost(a.Getenv) + " cno"
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: name}
		root.RemoveCommand(completion) // kubectl's own completion covers a plugin
		a.CallProgram(name)
	}
	return args
}

func programName(path string) string { return strings.TrimSuffix(filepath.Base(path), ".exe") }

// pluginHost tells oc from kubectl. Both replace themselves with the plugin, so no parent process shows which it was.
// They pass on $_, in which bash and zsh name the program that they ran, and newer ones also set KUBECTL_PATH.
func pluginHost(getenv func(string) string) string {
	for _, variable := range []string{"_", "KUBECTL_PATH"} {
		if host := programName(getenv(variable)); host == "oc" || host == "kubectl" {
			return host
		}
	}
	return "kubectl"
}

func visit(cmd *cobra.Command, do func(*cobra.Command)) {
	do(cmd)
	for _, sub := range cmd.Commands() {
		visit(sub, do)
	}
}

func firstExamples(commands []*cobra.Command) string {
	var lines []string
	for _, cmd := range commands {
		line, _, _ := strings.Cut(cmd.Example, "\n")
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

// addCompletion offers a choice's values, and files only where a command takes an argument.
func addCompletion(cmd *cobra.Command) {
	if cmd.Use == cmd.Name() {
		cmd.ValidArgsFunction = cobra.NoFileCompletions
	}
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if choice, ok := flag.Value.(*command.Choice); ok {
			cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag.Name,
				cobra.FixedCompletions(choice.Options, cobra.ShellCompDirectiveNoFileComp)))
		}
	})
}

func (a *app) completeContext(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	config, _ := a.connection.ToRawKubeConfigLoader().RawConfig() // an unreadable one offers nothing
	return slices.Sorted(maps.Keys(config.Contexts)), cobra.ShellCompDirectiveNoFileComp
}
