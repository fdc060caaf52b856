package golden

import (
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// Promises checks that every line of a file is still among these, and that the file has them all.
// Under -update it adds the new ones, and still fails for one that is gone.
func Promises(t *testing.T, path string, lines []string) {
	t.Helper()
	broken := false
	for promised := range strings.Lines(read(t, path)) {
		if promised = strings.TrimSuffix(promised, "\n"); !slices.Contains(lines, promised) {
			t.Errorf("programs rely on this, and it is gone or has changed: %s", promised)
			broken = true
		}
	}
	if !broken {
		File(t, path, strings.Join(slices.Compact(slices.Sorted(slices.Values(lines))), "\n")+"\n")
	}
}

// Flags lists a program's commands, and each one's flags with their types and defaults.
func Flags(cmd *cobra.Command) []string {
	lines := []string{cmd.CommandPath()}
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		name := cmd.CommandPath() + " --" + flag.Name
		// A set of choices may grow, so each is a promise of its own.
		for kind := range strings.SplitSeq(flag.Value.Type(), "|") {
			lines = append(lines, name+" "+kind)
		}
		// The hidden flags of a program are kubectl's, and the default of --cache-dir is in the user's home.
		if kubectls := flag.Hidden && !cmd.HasParent(); flag.DefValue != "" && !kubectls {
			lines = append(lines, name+" defaults to "+flag.DefValue)
		}
		if flag.Shorthand != "" {
			lines = append(lines, name+" is also -"+flag.Shorthand)
		}
	})
	for _, sub := range cmd.Commands() {
		if !sub.Hidden {
			lines = append(lines, Flags(sub)...)
		}
	}
	return lines
}
