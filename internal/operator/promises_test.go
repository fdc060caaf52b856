package operator

import (
	"testing"

	"github.com/cnoctl/cnoctl/internal/golden"
)

func TestGeneratedListOfCommandsLosesNone(t *testing.T) {
	golden.Promises(t, "../../test/promises/operator.txt", golden.Flags(NewCommand(func(string) string { return "" })))
}
