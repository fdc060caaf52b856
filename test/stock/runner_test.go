package stock_test

import (
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	operv1 "github.com/openshift/api/operator/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
)

func roomy() sandbox.Options {
	return sandbox.Options{OperatorConfig: &operv1.NetworkSpec{DefaultNetwork: operv1.DefaultNetworkDefinition{
		Type: operv1.NetworkTypeOVNKubernetes, OVNKubernetesConfig: &operv1.OVNKubernetesConfig{MTU: new(uint32(roomyMTU))},
	}}}
}

// awaitSaying waits until the workflow is at a place, and its message or mark holds a text.
func (w world) awaitSaying(place, text string) {
	w.t.Helper()
	w.Eventually("the workflow is at "+place+", saying "+text, func() bool {
		checkpoint := w.Checkpoint()
		return checkpoint.Place() == place && strings.Contains(checkpoint.Message+checkpoint.Blocked.Message, text)
	})
}

// halfMigrated returns a cluster on which a running cnoctl waits for worker-1's first reboot.
func halfMigrated(t *testing.T) (world, *h.Command) {
	t.Helper()
	w := onModel(t, sandbox.Options{Workers: 2})
	w.HoldNode("worker-1", sandbox.StagePicked)
	cmd := w.StartCnoctl(migrate(roomyMTU)...)
	w.awaitSaying("1 WaitingForMachines", "pool worker 1/2")
	return w, cmd
}

func (w world) expectMigrated() {
	w.t.Helper()
	w.ExpectReboots(2)
	w.ExpectPodMTU(roomyMTU)
}

func (w world) runner() string {
	if lease := h.Find[coordinationv1.Lease](w.World, h.Namespace, runnerLease); lease != nil && lease.Spec.HolderIdentity != nil {
		return *lease.Spec.HolderIdentity
	}
	return ""
}

// killEverywhere runs the real program, and kills it on entering each phase and after each act
// on stock. It goes on with the same command and with resume by turns, and returns where it killed.
func (w world) killEverywhere(command ...string) (killedAt []string) {
	program := suite.Program(w.t, "cnoctl")
	var running atomic.Pointer[h.Running]
	w.AfterWrite(func(write h.Write) {
		var at string
		if stored, ok := write.Stored(); ok {
			at = stored.Place()
		} else if write.To(operatorConfigPath) {
			at = w.specPatches([]h.Write{write})[0]
		} else if write.Verb == http.MethodDelete && !write.OfProbes() {
			at = write.String()
		}
		if at != "" && !slices.Contains(killedAt, at) {
			killedAt = append(killedAt, at)
			running.Load().Kill()
		}
	})
	defer w.AfterWrite(nil)
	const killed = -1
	for run := 0; ; run++ {
		args := [][]string{command, {"resume"}}[run%2]
		running.Store(h.Launch(w.t, nil, program, slices.Concat(args, []string{"--yes", "--kubeconfig", w.CLIProxy.Kubeconfig})...))
		if result := running.Load().Wait(); result.Code != killed {
			result.Expect(exitDone)
			break
		}
	}
	h.Equal(w.t, "workflows", len(w.Journal()), 1)
	h.Equal(w.t, "the journal's outcome", w.Journal()[0].Phase, "Succeeded")
	h.Equal(w.t, "WorkflowComplete", w.Condition("WorkflowComplete").Status, "True")
	return killedAt
}

func expectEveryPhase(t *testing.T, killedAt []string, steps int) {
	t.Helper()
	for step := 1; step <= steps; step++ {
		for _, phase := range []string{"Validating", "Rendering", "RollingOut", "WaitingForMachines", "Finalizing"} {
			h.Contains(t, strings.Join(killedAt, "\n"), h.Workflow{Step: step, Phase: phase}.Place())
		}
	}
}

func TestKilledInEveryPhaseAnMTUAndIPsecChangeEndsTheSame(t *testing.T) {
	w := onModel(t, sandbox.Options{})

	expectEveryPhase(t, w.killEverywhere("ipsec", "enable"), 4)

	w.ExpectReboots(3)
	w.ExpectPodMTU(roomyMTU)
	h.Equal(t, "IPsec", w.ipsec(), w.ipsecOn())
	h.Equal(t, "patches", w.specPatches(w.Writes()),
		[]string{startPatch(1400, roomyMTU), finishPatch(roomyMTU), ipsecPatch("External"), ipsecPatch("Full")})
}

func TestKilledInEveryPhaseAForceResetDeletesTheRecordOnce(t *testing.T) {
	w := onModel(t, sandbox.Options{Delays: sandbox.Delays{StockRetry: time.Hour}})
	w.PatchOVN(`{"genevePort":6082}`)
	w.AwaitCondition("Degraded", "True")

	expectEveryPhase(t, w.killEverywhere("force-reset"), 1)

	deletions := slices.DeleteFunc(w.Writes(), func(write h.Write) bool { return write.Verb != http.MethodDelete || !write.Took() })
	h.Equal(t, "deletions", len(deletions), 1)
	h.Contains(t, w.OVNConfig(), "6082")
	w.ExpectReboots(0)
}

func TestAnotherHostsLeaseIsWaitedOut(t *testing.T) {
	w := onModel(t, roomy())
	renewed := metav1.NowMicro()
	h.Must(t, w.Client.Create(t.Context(), &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Namespace: h.Namespace, Name: runnerLease},
		// No process has this number, here or anywhere.
		Spec: coordinationv1.LeaseSpec{HolderIdentity: new("cnoctl on elsewhere, pid 99999999 (abcd)"), RenewTime: &renewed, LeaseDurationSeconds: new(int32(2))},
	}))
	w.whenPatched("External", func() {
		h.Equal(t, "the lease had run out", time.Since(renewed.Time) > 2*time.Second, true)
	})

	w.Cnoctl("ipsec", "enable", "--mode", "external", "--yes").Expect(exitDone, "Succeeded")

	h.Equal(t, "IPsec", w.ipsec(), ipsec{MachineConfigs: true, Hosts: 2})
	h.Equal(t, "the runner afterwards", w.runner(), "")
}

func TestASecondRunnerFollowsAndASecondChangeIsRefused(t *testing.T) {
	w, first := halfMigrated(t)
	id, holder := w.Checkpoint().ID, w.runner()
	elsewhere := func(args ...string) *h.Command {
		return h.Start(t, strings.NewReader(""), append(args, "--kubeconfig", w.OperatorProxy.Kubeconfig)...)
	}

	elsewhere(migrate(1300)...).Wait().Expect(exitRefused, id, "MTUMigration")
	elsewhere("cleanup", "--yes").Wait().Expect(exitRefused, id)
	second := elsewhere(migrate(roomyMTU)...)
	w.Eventually("the second shows progress", func() bool { return strings.Contains(second.Stderr.String(), "pool worker 1/2") })
	h.Equal(t, "the runner", w.runner(), holder)
	// Stock takes an unrelated edit at once; ours must neither undo it nor lose its target.
	w.PatchOVN(`{"policyAuditConfig":{"rateLimit":33}}`)
	w.ReleaseNode("worker-1")

	first.Wait().Expect(exitDone, "Succeeded")
	second.Wait().Expect(exitDone, id+" is already making this change", "Succeeded")
	for _, write := range w.Writes() {
		if write.By == h.ByOperator && !strings.HasSuffix(write.Path, "reviews") {
			t.Errorf("the second runner wrote: %s", write)
		}
	}
	h.Equal(t, "the rate limit", *w.Applied().DefaultNetwork.OVNKubernetesConfig.PolicyAuditConfig.RateLimit, 33)
	w.expectMigrated()
}

func TestWithoutARunnerTheWorkflowHoldsItsPlace(t *testing.T) {
	w, cmd := halfMigrated(t)
	cmd.Interrupt()
	cmd.Wait().Expect(exitUnderWay, "interrupted", "Nodes go on rebooting until this round is over")
	w.Cnoctl(migrate(roomyMTU, "--timeout", "500ms")...).Expect(exitUnderWay, "timed out", "pool worker 1/2", "cnoctl resume")

	w.ReleaseNode("worker-1")
	w.AwaitRound(1)
	w.CnoctlReadOnly("status").Expect(exitDone, "nobody is advancing this workflow")
	h.Equal(t, "the place", w.Checkpoint().Place(), "1 WaitingForMachines")

	w.Cnoctl("resume").Expect(exitDone, "Succeeded")
	w.expectMigrated()
	w.CnoctlReadOnly("history").Expect(exitDone, "MTUMigration", "Succeeded")
	h.Equal(t, "the operator", h.Decode[struct{ Operator string }](t, w.Cnoctl("status", "-o", "json").Stdout).Operator, "stock")
}

func TestAShortOutageIsRiddenOut(t *testing.T) {
	w, cmd := halfMigrated(t)
	w.CLIProxy.BeginOutage()
	w.ReleaseNode("worker-1")
	w.Eventually("cnoctl tells of the outage", func() bool { return strings.Contains(cmd.Stderr.String(), "the API server is away") })
	w.AwaitRound(1)
	w.CLIProxy.EndOutage()

	cmd.Wait().Expect(exitDone, "Succeeded")
	w.expectMigrated()
}
