package cli

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/cnoctl/cnoctl/internal/checks/hostcheck"
	"github.com/cnoctl/cnoctl/internal/checks/ipseccheck"
	"github.com/cnoctl/cnoctl/internal/checks/mtucheck"
	"github.com/cnoctl/cnoctl/internal/checks/plugincheck"
	"github.com/cnoctl/cnoctl/internal/checks/preflight"
	"github.com/cnoctl/cnoctl/internal/cli/command"
	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/cli/gather"
	"github.com/cnoctl/cnoctl/internal/cli/offline"
	"github.com/cnoctl/cnoctl/internal/cli/rehearsal"
	"github.com/cnoctl/cnoctl/internal/testutil/golden"
)

// results has what each command prints with -o json. "change" stands for all that show a plan.
func results() map[string]any {
	return map[string]any{
		"change": changeResult{}, "failure": command.Failure{},
		"status": control.Status{}, "pause": control.Status{}, "history": []control.Workflow{}, "history ID": workflowDetail{},
		"validate": offline.VerdictResult{}, "render": offline.ObjectList{}, "cleanup": cleanupResult{},
		"check hosts": hostcheck.Report{}, "check ipsec": ipseccheck.Report{},
		"check cluster": preflight.Report{}, "check mtu": mtucheck.Report{}, "check plugin": plugincheck.Report{}, "check plugin probes": offline.ObjectList{},
		"gather": gather.Result{}, "on-event": control.Event{}, "status --contexts": control.Fleet{},
		"sandbox fault": rehearsal.Fault{}, "sandbox heal": rehearsal.Healed{}, "sandbox report": rehearsal.Report{},
		"demo": demoResult{}, "sandbox": sandboxResult{}, "version": versionResult{},
	}
}

func TestGeneratedListOfCommandsKeysAndExitCodesLosesNone(t *testing.T) {
	lines := append(golden.Flags(commands()[0]), golden.Flags(offline.RendererCommand(command.NewConsole(command.Env{})))...)
	for name, result := range results() {
		lines = append(lines, golden.JSONKeys("json "+name+" ", reflect.TypeOf(result))...)
	}
	cause := errors.New("cause")
	for name, err := range map[string]error{"failure": cause, "usage": &command.UsageError{Err: cause}, "refused": &control.Refused{}, "under way": &command.UnderWayError{Err: cause}, "needs a person": &command.BlockedError{Err: cause}} {
		lines = append(lines, fmt.Sprintf("exit %d %s", command.Classify(err).ExitCode, name))
	}
	golden.Promises(t, "../../test/promises/cli.txt", append(lines, fmt.Sprintf("exit %d done", command.ExitDone)))

	for _, cmd := range commands()[1:] {
		name := strings.TrimPrefix(cmd.CommandPath(), "cnoctl ")
		showsPlan := cmd.Flag("dry-run") != nil || name == "plan"
		if results()[name] == nil && !showsPlan && !isGroup(cmd) && !strings.HasPrefix(name, "completion") {
			t.Errorf("add the JSON result of %s to results()", name)
		}
	}
}
