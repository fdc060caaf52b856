package stock_test

import (
	"errors"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
)

// awaitTelling waits until a command, which must go on running, has told of something.
func (w world) awaitTelling(cmd *h.Command, text string) {
	w.t.Helper()
	w.Eventually("cnoctl says "+text, func() bool { return cmd.Ended() || strings.Contains(cmd.Stderr.String(), text) })
	if cmd.Ended() {
		w.t.Fatalf("cnoctl has ended:\n%s", &cmd.Stderr)
	}
}

// refuse answers those of cnoctl's writes that match with an error.
func (w world) refuse(matches func(sandbox.Write) bool, err error) {
	w.CLIProxy.SetHooks(sandbox.Hooks{Before: func(write sandbox.Write) error {
		if matches(write) {
			return err
		}
		return nil
	}})
}

func forbidden(resource, why string) error {
	return apierrors.NewForbidden(schema.GroupResource{Resource: resource}, "", errors.New(why))
}

func TestAChangeOutlivesItsToken(t *testing.T) {
	w, cmd := halfMigrated(t)
	w.CLIProxy.AcceptOnly("renewed")
	w.awaitTelling(cmd, "log in again")
	w.ReleaseNode("worker-1")

	kubeconfig, err := clientcmd.LoadFromFile(w.CLIProxy.Kubeconfig)
	h.Must(t, err)
	for _, user := range kubeconfig.AuthInfos {
		user.Token = "renewed"
	}
	h.Must(t, clientcmd.WriteToFile(*kubeconfig, w.CLIProxy.Kubeconfig))
	cmd.Wait().Expect(exitDone, "last seen at step 1/2", "cnoctl resume", "new login", "Succeeded")
	w.expectMigrated()
	h.Equal(t, "the runner afterwards", w.runner(), "")
}

func TestConditionsThatCannotBeWrittenHoldNothingUp(t *testing.T) {
	w := onModel(t, roomy())
	w.refuse(func(write sandbox.Write) bool {
		return strings.Contains(write.Path, operatorConfigPath) && strings.Contains(string(write.Body), "WorkflowComplete")
	}, forbidden("networks", "no conditions today"))
	w.Cnoctl("ipsec", "enable", "--mode", "external", "--yes").Expect(exitDone, "Step 1/1", "no conditions today", "Succeeded")
	w.Cnoctl("resume").Expect(exitDone, "Nothing to do")
}

func TestAnOutageRightAfterTheSubmitIsToldAndRiddenOut(t *testing.T) {
	w := onModel(t, roomy())
	var once sync.Once
	w.AfterWrite(func(write h.Write) {
		// The event is the last write of a submit.
		if strings.HasSuffix(write.Path, "/events") {
			once.Do(w.CLIProxy.BeginOutage)
		}
	})
	cmd := w.StartCnoctl("ipsec", "enable", "--mode", "external", "--yes")
	w.awaitTelling(cmd, "the API server is away")
	w.CLIProxy.EndOutage()
	cmd.Wait().Expect(exitDone, "is on record", "cnoctl resume", "Succeeded")
}

func TestALeaseThatMayNotBeUpdatedAndDeletedRecordsAreNamedWithTheNextCommand(t *testing.T) {
	w, cmd := halfMigrated(t)
	cmd.Interrupt()
	cmd.Wait()
	w.refuse(func(write sandbox.Write) bool { return write.IsLease() && write.Verb == http.MethodPut },
		forbidden("leases", `cannot update resource "leases"`))
	w.Cnoctl("resume", "--timeout", "20s").Expect(exitFailure, `cannot update resource "leases"`, "last seen at step 1/2", "cnoctl resume")

	watching := w.StartCnoctl("status", "--watch")
	w.awaitTelling(watching, "pool worker 1/2")
	for _, name := range []string{names.JournalConfigMap, names.AppliedConfigMap} {
		h.Must(t, w.Client.Delete(t.Context(), h.Get[corev1.ConfigMap](w.World, h.Namespace, name)))
	}
	watching.Wait().Expect(exitFailure, "not on record", "last seen at step 1/2", "cnoctl status")
}

func TestAReaderThatGoesAwayEndsTheCommandWithItsLeaseReleased(t *testing.T) {
	w := onModel(t, roomy())
	w.HoldNode("worker-0", sandbox.StagePicked)
	reader, writer, err := os.Pipe()
	h.Must(t, err)
	cmd := exec.CommandContext(t.Context(), suite.Program(t, "cnoctl"),
		"ipsec", "enable", "--yes", "--timeout", "1m", "--kubeconfig", w.CLIProxy.Kubeconfig)
	cmd.Stdout, cmd.Stderr = writer, writer
	h.Must(t, cmd.Start())
	h.Must(t, writer.Close())
	w.awaitSaying("1 WaitingForMachines", "pool worker 0/1")
	h.Must(t, reader.Close())
	w.ReleaseNode("worker-0")
	_ = cmd.Wait() // the exit status tells
	h.Equal(t, "the exit status", cmd.ProcessState.ExitCode(), 141)
	h.Equal(t, "the runner afterwards", w.runner(), "")
}
