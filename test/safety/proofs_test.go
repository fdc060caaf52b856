package safety_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/sandbox"
	"github.com/cnoctl/cnoctl/internal/sandbox/memory"
)

// makesProbes reports whether a request creates or removes the pods of a proof, their network policy or their Job.
func makesProbes(r memory.Request) bool {
	ofProbes := r.Key.Name == "" || strings.Contains(r.Key.Name, "-check-")
	return r.Writes() && ofProbes && (r.Kind.Kind == "Pod" || r.Kind.Kind == "NetworkPolicy" || r.Kind.Kind == "Job")
}

func (w *world) probes() int {
	var pods corev1.PodList
	var policies networkingv1.NetworkPolicyList
	ours := client.HasLabels{"cnoctl.io/node-task"}
	must(w.t, w.Client.List(w.ctx, &pods, ours))
	must(w.t, w.Client.List(w.ctx, &policies, ours))
	return len(pods.Items) + len(policies.Items)
}

// expectProofs checks the workflow's place, the outcome of each proof, and that no pod is left.
func (w *world) expectProofs(want string) {
	w.t.Helper()
	last := readRecords(w.store).current()
	got := last.place() + ":"
	for _, proof := range last.Proofs {
		got += " " + proof.Name + "=" + proof.Outcome
	}
	w.expect(got == want, "got %q, want %q", got, want)
	w.expect(w.probes() == 0, "%d of a proof's objects are left", w.probes())
}

func (w *world) expectBlockedBy(words string) {
	w.t.Helper()
	blocked := readRecords(w.store).current().Blocked
	w.expect(blocked.Cause == "ProofFailed" && strings.Contains(blocked.Message, words), "the block lacks %q", words)
}

func (w *world) recordedHostMTU() string {
	return find[corev1.ConfigMap](w.store, operatorNamespace, "mtu").Data["mtu"]
}

func skipping(proofs ...string) command {
	return onRunning(func(ctx context.Context, s *control.Session, w *control.Workflow) error {
		return s.SkipProofs(ctx, w.ID, proofs)
	})
}

// denyPods stands for a runner that has only the permissions of a release without proofs.
func denyPods(_ *process, r memory.Request, send func() error) error {
	if makesProbes(r) {
		return apierrors.NewForbidden(schema.GroupResource{Resource: "pods"}, "", fmt.Errorf(`User "a" cannot %s`, r.Verb))
	}
	return send()
}

// until lets things happen until something holds.
func (w *world) until(holds func() bool) {
	w.t.Helper()
	for w.wake(); !holds(); {
		w.expect(w.tick(), "the cluster came to rest first")
	}
}

const (
	blockedOnLasting = "2 Validating: hosts=Passed lasting-mtu=Failed paths=Passed"
	jumboProven      = "2 Succeeded: hosts=Passed lasting-mtu=Passed paths=Passed mtu=Passed"
)

func TestAnUntrueHostMTUIsRejected(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		w := installed(t, m, sandbox.Options{})
		for _, to := range []uint32{8900, 1300} {
			w.cnoctl(change(control.Change{Edit: control.SetPodMTU(to), HostMTU: 9000}))
			var history []*control.Workflow
			must(t, w.try(func(ctx context.Context, s *control.Session) (err error) {
				history, err = s.History(ctx)
				return err
			}))
			// Our operator follows a rejection with a look at the spec as it stands.
			last := history[0]
			if last.Kind != "MTUMigration" {
				last = history[1]
			}
			w.expect(last.Phase == "Rejected" && strings.Contains(last.Message, "has MTU 1500, but 9000"), "got %+v", last)
			w.expect(gistOf(readRecords(w.store).applied) == plain(1400) && len(w.Boots()) == 0, "something was applied")
		}
	})
}

func TestIPsecWithNoMigrationRestsOnAMeasurement(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		w := installed(t, m, withOVN(1400, operv1.IPsecModeDisabled))
		w.patch(find[corev1.ConfigMap](w.store, operatorNamespace, "mtu"), `{"data":{"mtu":"9000"}}`)
		w.cnoctl(setIPsec(operv1.IPsecModeFull))
		w.expect(gistOf(readRecords(w.store).applied) == plain(1400) && len(w.Boots()) == 0, "something was applied")
	})
}

func TestOnlyTheHostsLiftAFailedProof(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		w := installed(t, m, sandbox.Options{})
		w.cnoctl(change(jumboFrames("")))
		w.cnoctl(pause)
		w.cnoctl(resumeAt(2))
		w.expectProofs(blockedOnLasting)
		w.expectBlockedBy("will boot with MTU 1500")

		w.cnoctl(resumeAt(2))
		w.cnoctl(pause)
		w.runner.dead = true
		w.cnoctl(resume)
		w.expectProofs(blockedOnLasting)

		w.fault = denyPods
		w.cnoctl(func(ctx context.Context, s *control.Session) error {
			return s.Release(ctx, readRecords(w.store).current().ID, 2)
		})
		w.expectProofs("2 Validating: hosts=Passed lasting-mtu=Failed paths=Failed")
		w.expect(w.recordedHostMTU() == "1500", "the record says %s", w.recordedHostMTU())

		w.fault = nil
		w.SetDHCPMTU(9000)
		w.letPass(time.Hour)
		w.rest()
		w.expectProofs(jumboProven)
		w.expect(w.recordedHostMTU() == "9000", "the record says %s", w.recordedHostMTU())
	})
}

func TestANarrowSwitchPortStopsAChangeWhileItCanBeAborted(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		w := installed(t, m, sandbox.Options{})
		must(t, w.SetSwitchMTU("worker-1", 1500))
		w.cnoctl(change(fewestReboots(jumboFrames("eth0"))))
		w.expectProofs("2 Validating: hosts=Passed lasting-mtu=Passed paths=Failed")
		w.expectBlockedBy("worker-1")
		w.cnoctl(abort)
		w.expect(readRecords(w.store).current().Phase == "Aborted" && w.probes() == 0, "the abort did not end cleanly")
	})
}

func TestAProofIsFreshWhenTheStepIsWritten(t *testing.T) {
	for name, meanwhile := range map[string]func(*world){
		"an absence": func(w *world) { w.letPass(time.Hour) },
		"a pause":    func(w *world) { must(w.t, w.try(pause)); must(w.t, w.try(resume)) },
		"a new node": func(w *world) { must(w.t, w.AddNode(w.ctx, "worker-9", sandbox.NodeOptions{})) },
	} {
		t.Run(name, func(t *testing.T) {
			w := spoiledAtNoReturn(t, besideStock)
			meanwhile(w)
			w.rest()
			w.expectProofs("2 Rendering: hosts=Passed lasting-mtu=Failed paths=Passed")
		})
	}
}

func TestAFailedLastProofBlocksUntilItIsSkippedByName(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		w := installed(t, m, roomy)
		must(t, w.SetIPsecFault("worker-0", "blocked"))
		w.act(setIPsec(operv1.IPsecModeFull))
		w.until(func() bool { return readRecords(w.store).current().Blocked.Cause == "ProofFailed" })
		w.expectBlockedBy("worker-0")
		w.act(skipping("paths", "mtu"))
		w.until(func() bool { return strings.Contains(readRecords(w.store).current().Blocked.Message, "proof ipsec") })
		w.act(skipping("ipsec"))
		w.until(func() bool { return !readRecords(w.store).current().running() })
		w.expectProofs("2 Succeeded: hosts=Passed mtu=Skipped ipsec=Skipped")
		w.expect(readRecords(w.store).current().Proofs[2].By == "admin with cnoctl", "the waiver names nobody")
	})
}

func TestWherePodsCannotRunNothingIsClaimed(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		w := installed(t, m, sandbox.Options{})
		w.fault = denyPods
		w.cnoctl(change(control.Change{Edit: control.SetPodMTU(8900), HostMTU: 9000}))
		w.expect(len(w.Boots()) == 0, "a figure that the reading contradicts was believed")

		raiseByDHCP(w)
		w.expectProofs("2 Succeeded: hosts=NotMade lasting-mtu=NotMade paths=NotMade mtu=NotMade")
		w.expect(w.recordedHostMTU() == "1500", "the record says %s, which nothing measured", w.recordedHostMTU())
		w.expect(w.proposesNothingFor(jumboFrames("")), "the same command would migrate again")
	})
}

func (w *world) proposesNothingFor(c control.Change) (empty bool) {
	must(w.t, w.try(func(ctx context.Context, s *control.Session) error {
		p, err := s.Propose(ctx, c)
		empty = err == nil && p.Empty()
		return err
	}))
	return empty
}

func TestNoPodOutlivesItsProof(t *testing.T) {
	for name, c := range map[string]struct {
		command command
		want    string
	}{"a crash": {nothing, "2 Succeeded: hosts=Passed mtu=Passed"}, "a pause": {pause, "1 Validating:"}, "an abort": {abort, "1 Aborted:"}} {
		for _, killed := range []bool{false, true} {
			t.Run(fmt.Sprint(name, ", killed ", killed), func(t *testing.T) {
				w := installed(t, native, withOVN(1300, operv1.IPsecModeDisabled))
				w.act(migrateMTU(1400))
				w.expect(w.probes() > 0, "no proof is under way")
				w.runner.dead = killed
				w.cnoctl(c.command)
				w.expectProofs(c.want)
			})
		}
	}
}

func TestAProofOnManyNodesIsBounded(t *testing.T) {
	t.Parallel()
	w := installed(t, besideStock, sandbox.Options{Masters: 3, Workers: 117})
	saves := 0
	w.fault = func(_ *process, r memory.Request, send func() error) error {
		if r.Writes() && r.Key.Name == appliedName {
			saves++
		}
		return send()
	}
	w.act(change(control.Change{Edit: control.SetPodMTU(8900), HostMTU: 9000}))
	w.until(func() bool { return !readRecords(w.store).current().running() })
	w.expectProofs("1 Rejected: hosts=Failed")
	w.expect(saves <= 5 && w.MostPods() == 20, "%d saves, and %d pods at once", saves, w.MostPods())
}
