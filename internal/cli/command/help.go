package command

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/cnoctl/cnoctl/internal/terminal"
)

// Section is a heading of the help, and the commands or flags that stand under it, in their order.
type Section struct {
	Title string
	Names []string
}

// Help prints a command's help. What no section names comes under a general heading.
type Help struct{ Commands, Flags []Section }

// Print is a cobra help function.
func (h Help) Print(cmd *cobra.Command, _ []string) {
	w := cmd.OutOrStdout()
	terminal.Paragraphs(w, cmp.Or(cmd.Long, cmd.Short+"."))
	h.printCommands(w, cmd)
	if cmd.Example != "" {
		printSection(w, "Examples", strings.Split(cmd.Example, "\n"))
	}
	var usage []string
	if !cmd.HasAvailableSubCommands() || cmd.Use != cmd.Name() {
		usage = append(usage, "  "+cmd.UseLine())
	}
	if cmd.HasAvailableSubCommands() {
		usage = append(usage, "  "+cmd.CommandPath()+" COMMAND [flags]")
	}
	printSection(w, "Usage", usage)
	h.printFlags(w, cmd)
	if cmd.HasAvailableSubCommands() {
		terminal.Line(w, "")
		terminal.Line(w, "For more about a command, run: %s COMMAND --help", cmd.CommandPath())
	}
}

func printSection(w io.Writer, title string, lines []string) {
	if len(lines) == 0 {
		return
	}
	terminal.Line(w, "")
	terminal.Line(w, "%s:", title)
	for _, line := range lines {
		terminal.Line(w, "%s", line)
	}
}

// entry is a command or a flag, and its lines in the help.
type entry struct {
	name  string
	lines []string
}

// take removes the entries that a section names, and returns their lines.
func (s Section) take(entries *[]entry) (lines []string) {
	for _, name := range s.Names {
		if i := slices.IndexFunc(*entries, func(e entry) bool { return e.name == name }); i >= 0 {
			lines = append(lines, (*entries)[i].lines...)
			*entries = slices.Delete(*entries, i, i+1)
		}
	}
	return lines
}

func linesOf(entries []entry) (lines []string) {
	for _, e := range entries {
		lines = append(lines, e.lines...)
	}
	return lines
}

func (h Help) printCommands(w io.Writer, cmd *cobra.Command) {
	entries, title := commandEntries(cmd, "  "), "Commands"
	if !cmd.HasParent() {
		for _, section := range h.Commands {
			printSection(w, section.Title, section.take(&entries))
			title = "Other commands"
		}
	}
	printSection(w, title, linesOf(entries))
}

// Subcommands gives a line for each command that cmd holds.
func Subcommands(cmd *cobra.Command) []string { return linesOf(commandEntries(cmd, "")) }

func commandEntries(cmd *cobra.Command, indent string) (entries []entry) {
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			entries = append(entries, entry{sub.Name(), []string{fmt.Sprintf("%s%-*s  %s", indent, sub.NamePadding(), sub.Name(), sub.Short)}})
		}
	}
	return entries
}

func (h Help) printFlags(w io.Writer, cmd *cobra.Command) {
	// A shorter list is easier to read in one piece.
	const worthGrouping = 10
	own := flagEntries(cmd.LocalFlags())
	grouped := make([][]string, len(h.Flags))
	if len(own) >= worthGrouping {
		for i, section := range h.Flags {
			grouped[i] = section.take(&own)
		}
	}
	printSection(w, "Flags", linesOf(own))
	for i, section := range h.Flags {
		printSection(w, section.Title, grouped[i])
	}
	printSection(w, "Flags of every command", linesOf(flagEntries(cmd.InheritedFlags())))
}

func flagEntries(flags *pflag.FlagSet) (entries []entry) {
	const nameWidth = 26
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden || flag.Name == "help" {
			return
		}
		// Only pflag knows how to show a flag's value and default, and it shows whole sets.
		alone := pflag.NewFlagSet("", pflag.ContinueOnError)
		alone.AddFlag(flag)
		name, usage, _ := strings.Cut(strings.TrimSpace(alone.FlagUsages()), "   ")
		name = "  " + name
		var lines []string
		if len(name) > nameWidth {
			lines, name = []string{name}, ""
		}
		entries = append(entries, entry{flag.Name, append(lines, fmt.Sprintf("%-*s  %s", nameWidth, name, strings.TrimSpace(usage)))})
	})
	return entries
}
