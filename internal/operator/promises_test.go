package operator

import (
	"strings"
	"testing"

	"github.com/cnoctl/cnoctl/internal/testutil/golden"
)

func TestGeneratedListOfCommandsLosesNone(t *testing.T) {
	golden.Promises(t, "../../test/promises/operator.txt", golden.Flags(NewCommand(func(string) string { return "" })))
}

func TestEveryCommandHasAnExample(t *testing.T) {
	root := NewCommand(func(string) string { return "" })
	for _, cmd := range append(root.Commands(), root) {
		if !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s has no example of itself", cmd.CommandPath())
		}
	}
}
