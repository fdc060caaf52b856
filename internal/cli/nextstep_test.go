package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cnoctl/cnoctl/internal/cli/command"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
)

func TestARunnerThatIsTooOldIsARefusal(t *testing.T) {
	err := fmt.Errorf("pausing: %w", &store.OldReaderError{Reader: store.Reader{Name: "pod a", Format: 1}, Format: 2})
	got := command.Classify(newApp(command.Env{}).withNextStep(t.Context(), err))
	if got.ExitCode != command.ExitRefused || !strings.Contains(got.Error, "upgrade") {
		t.Errorf("got %+v", got)
	}
}
