package changes_test

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
)

func savedSyncedKilledAndAwaited(w world) {
	const rounds = 3
	saved := w.save("jumbo", "migrate mtu --to 8900 --machine-mtu 9000 --interface auto --ticket CHG0042")
	expectReboots := w.CountReboots()
	sync := w.StartSync(h.ArgoCD(w.t), w.NetworksInGit()...)
	w.HoldNode("worker-0", sandbox.StagePicked)
	sync.Commit(saved)
	waiter := w.startKubectl("wait", "--for=condition=Ready", "networkchange/jumbo", "--timeout=5m")

	for round := 1; round <= rounds; round++ {
		w.AwaitStage("worker-0", sandbox.StagePicked)
		w.await("jumbo", "Reconciling Running")
		w.kill()
		sync.Await()
		w.ReleaseNode("worker-0")
		w.AwaitRound(round)
		h.Equal(w.t, "kubectl wait has returned", waiter.Ended(), false)
		if round < rounds {
			w.HoldNode("worker-0", sandbox.StagePicked)
		}
		w.start()
	}

	waiter.Wait().Expect(exitDone, "condition met")
	w.ExpectPodMTU(8900)
	for node, machine := range w.Machines() {
		h.Equal(w.t, "the host MTU of "+node, machine.Host, sandbox.MTU{Accepts: 9000, Sends: 9000})
	}
	ready, record := w.await("jumbo", "Ready Succeeded"), w.history()[0]
	h.Equal(w.t, "its workflows", w.workflowsOf("jumbo"), []string{ready.Status.Workflow})
	h.Equal(w.t, "the ticket", record.Ticket, "CHG0042")
	h.Equal(w.t, "it has proofs", len(record.Proofs) > 0, true)
	for _, proof := range record.Proofs {
		h.Equal(w.t, "proof "+proof.Name, proof.Outcome, "Passed")
	}
	w.Eventually("an Event names the object and the ticket", func() bool {
		return slices.ContainsFunc(w.Events(), func(e corev1.Event) bool {
			return e.Reason == "Succeeded" && strings.Contains(e.Message, record.ID+" (NetworkChange jumbo, ticket CHG0042)")
		})
	})
	h.Contains(w.t, ready.Status.Commit, "mtu: 8900", "kind: MachineConfig")

	// Syncs go on, and the ended change is left alone.
	w.awaitPass()
	writes := w.writesFromNow()
	sync.Await()
	w.awaitPass()
	for _, write := range writes() {
		if strings.Contains(write.Path, "/jumbo") || strings.Contains(write.Path, ledgerName) {
			w.t.Errorf("while idle: %s", write)
		}
	}
	sync.Stop()
	expectReboots(rounds)
}

// killedAfterEveryWrite has a saved change with both a workflow and an edit that needs none.
func killedAfterEveryWrite(w world) {
	both := "edit: {clusterConfig: {serviceNodePortRange: 30000-32800}, " +
		"operatorConfig: {defaultNetwork: {ovnKubernetesConfig: {policyAuditConfig: {rateLimit: 31}}}}}"
	saved := w.save("once", "apply -f "+w.file(manifest("file", both)))
	killedAt := map[string]int{}
	w.killAfter(func(write sandbox.Write) bool {
		for _, path := range []string{"once/status", ledgerName, h.JournalName, "config.openshift.io/v1/networks/cluster"} {
			if strings.HasSuffix(write.Path, path) && !write.DryRun && killedAt[path] < 3 {
				killedAt[path]++
				return true
			}
		}
		return false
	})
	w.create(saved)
	w.Eventually("it is Ready", func() bool {
		if w.isDead() {
			w.start()
		}
		return w.get("once").state() == "Ready Succeeded"
	})
	w.killAfter(nil)
	if w.isDead() {
		w.start()
	}

	h.Equal(w.t, "the kinds of write that were fatal", len(killedAt), 4)
	h.Equal(w.t, "its workflows", w.workflowsOf("once"), []string{w.get("once").Status.Workflow})
	h.Equal(w.t, "the rate limit", w.appliedRateLimit(), 31)
	h.Equal(w.t, "the ports", w.ClusterConfig().Spec.ServiceNodePortRange, "30000-32800")
	h.Contains(w.t, w.get("once").Status.Commit, "30000-32800", "rateLimit: 31")
}

func endedChangeNeverRunsAgain(w world) {
	text := manifest("ended", rateLimit(41))
	w.killAfter(func(write sandbox.Write) bool {
		stored, ok := h.Write{Write: write}.Stored()
		return ok && stored.Phase == "Succeeded" && strings.Contains(string(write.Body), "NetworkChange ended")
	})
	w.create(text)
	w.Eventually("it is killed as the workflow ends", w.isDead)
	w.killAfter(nil)
	id := w.Checkpoint().ID
	h.Equal(w.t, "Ready is written", strings.HasPrefix(w.get("ended").state(), "Ready"), false)

	// Another workflow takes the edit back before the status is written.
	other := w.startSettingRateLimit(42)
	w.Eventually("the other is on record", func() bool { return w.Journal()[0].ID != id })
	other.Interrupt()
	other.Wait()
	w.start()
	h.Equal(w.t, "its workflow", w.await("ended", "Ready Succeeded").Status.Workflow, id)
	w.Eventually("the other has ended", func() bool { return w.appliedRateLimit() == 42 && w.Checkpoint().Phase == "Succeeded" })

	// A pruning sync deletes it and brings it back; the second time only the journal knows of it.
	for _, loseLedger := range []bool{false, true} {
		w.delete("ended")
		if loseLedger {
			h.Must(w.t, w.Client.Delete(w.t.Context(), h.Get[corev1.ConfigMap](w.World, h.Namespace, ledgerName)))
		}
		w.create(text)
		h.Equal(w.t, "its workflow", w.await("ended", "Ready Succeeded").Status.Workflow, id)
	}
	h.Equal(w.t, "its workflows", w.workflowsOf("ended"), []string{id})
	h.Equal(w.t, "the rate limit", w.appliedRateLimit(), 42)
}

func editsThatNeedNoWorkflow(w world) {
	last := w.Checkpoint().ID
	ports := manifest("ports", "edit: {clusterConfig: {serviceNodePortRange: 30000-32900}}")
	w.create(manifest("met", rateLimit(w.appliedRateLimit())), ports)
	w.await("met", "Ready NothingToDo")
	h.Contains(w.t, w.await("ports", "Ready Written").Status.Commit, "30000-32900")

	dumped := w.kubectl("get", "networkchange", "ports", "-o", "yaml", "--show-managed-fields").Expect(exitDone, "managedFields", "status:").Stdout
	w.CnoctlReadOnly("apply", "--yes", "-f", w.file(dumped)).Expect(exitDone, "Nothing to do")

	// No workflow records this one, and still it is not written twice.
	w.PatchClusterConfig(`{"serviceNodePortRange":"30000-33000"}`)
	w.delete("ports")
	w.create(ports)
	w.await("ports", "Ready Written", "an earlier object of this name")
	h.Equal(w.t, "the ports", w.ClusterConfig().Spec.ServiceNodePortRange, "30000-33000")
	h.Equal(w.t, "the last workflow", w.Checkpoint().ID, last)
}

func removals(w world) {
	const flows = "edit: {operatorConfig: {exportNetworkFlows: "
	w.create(manifest("export", flows+"{netFlow: {collectors: ['192.0.2.1:2055']}}}}"))
	w.await("export", "Ready Succeeded")
	withNull := w.file(manifest("remove", flows+"null}}"))
	saved := w.file(w.save("remove", "apply -f "+withNull))

	for _, how := range []string{"--server-side=false", "--server-side=true"} {
		w.kubectl("apply", how, "-f", withNull).Expect(exitDone)
		w.await("remove", "Stalled InvalidSpec", "spec.edit.operatorConfig.exportNetworkFlows", "$remove")
		w.delete("remove")
	}
	h.Equal(w.t, "flows are exported", w.Applied().ExportNetworkFlows != nil, true)

	w.kubectl("apply", "-f", saved).Expect(exitDone)
	w.await("remove", "Ready Succeeded")
	h.Equal(w.t, "the export of flows", w.Applied().ExportNetworkFlows, nil)
	w.kubectl("apply", "-f", saved).Expect(exitDone, "unchanged")
}

func savedAgainLaterRunsAgain(w world) {
	before, file := w.appliedRateLimit(), w.file(manifest("file", rateLimit(61)))
	for range 2 {
		saved := w.file("")
		w.CnoctlReadOnly("apply", "-f", file, "--out", saved).Expect(exitDone)
		w.kubectl("apply", "-f", saved).Expect(exitDone, "created")
		w.kubectl("wait", "--for=condition=Ready", "-f", saved).Expect(exitDone)
		h.Equal(w.t, "the rate limit", w.appliedRateLimit(), 61)
		w.Cnoctl("apply", "--yes", "-f", w.file(manifest("file", rateLimit(before)))).Expect(exitDone)
	}
}
