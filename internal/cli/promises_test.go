package cli

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/cnoctl/cnoctl/internal/checks/mtucheck"
	"github.com/cnoctl/cnoctl/internal/checks/plugincheck"
	"github.com/cnoctl/cnoctl/internal/checks/preflight"
	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/testutil/golden"
)

// results has what each command prints with -o json. "change" stands for all that show a plan.
func results() map[string]any {
	return map[string]any{
		"change": changeResult{}, "failure": failure{},
		"status": control.Status{}, "pause": control.Status{}, "history": []control.Workflow{}, "history ID": workflowDetail{},
		"validate": verdictResult{}, "render": objectList{}, "cleanup": cleanupResult{},
		"check cluster": preflight.Report{}, "check mtu": mtucheck.Report{}, "check plugin": plugincheck.Report{}, "check plugin probes": objectList{},
		"demo": demoResult{}, "sandbox": sandboxResult{}, "version": versionResult{},
	}
}

func TestGeneratedListOfCommandsKeysAndExitCodesLosesNone(t *testing.T) {
	lines := append(golden.Flags(commands()[0]), golden.Flags(newApp(Env{}).rendererCommand())...)
	for command, result := range results() {
		lines = append(lines, golden.JSONKeys("json "+command+" ", reflect.TypeOf(result))...)
	}
	cause := errors.New("cause")
	for name, err := range map[string]error{"failure": cause, "usage": &usageError{cause}, "refused": &control.Refused{}, "under way": &underWayError{cause}} {
		lines = append(lines, fmt.Sprintf("exit %d %s", classify(err).ExitCode, name))
	}
	golden.Promises(t, "../../test/promises/cli.txt", append(lines, fmt.Sprintf("exit %d done", exitDone)))

	for _, cmd := range commands()[1:] {
		name := strings.TrimPrefix(cmd.CommandPath(), "cnoctl ")
		showsPlan := cmd.Flag("dry-run") != nil || name == "plan"
		if results()[name] == nil && !showsPlan && !isGroup(cmd) && !strings.HasPrefix(name, "completion") {
			t.Errorf("add the JSON result of %s to results()", name)
		}
	}
}
