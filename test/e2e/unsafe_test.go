package e2e_test

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
)

func TestAnUnsafeEditIsRejectedUntilItIsUndone(t *testing.T) {
	w := suite.New(t, h.Options{})
	const clusterConfig = "network.config.openshift.io"
	for _, edit := range []struct {
		patch      func(string)
		make, undo string
		// words are the new value, the old, the field and the way forward.
		words []string
	}{
		{w.PatchOVN, `{"genevePort":6082}`, `{"genevePort":null}`, []string{"6082", "6081", "genevePort", "cnoctl force-reset"}},
		{w.PatchClusterConfig, `{"networkType":"Calico"}`, `{"networkType":"OVNKubernetes"}`, []string{"Calico", "OVNKubernetes", "type", clusterConfig}},
		{
			w.PatchClusterConfig, `{"serviceNetwork":["172.31.0.0/16"]}`, `{"serviceNetwork":["172.30.0.0/16"]}`,
			[]string{"172.31.0.0/16", "172.30.0.0/16", "serviceNetwork", clusterConfig},
		},
	} {
		applied, writes := w.Applied(), w.RecordWrites()

		edit.patch(edit.make)
		h.Contains(t, awaitRejection(w, edit.words[0]).Message, edit.words...)
		w.Consistently("the network stays Available", func() bool { return w.Condition("Available").Status == "True" })
		w.CnoctlReadOnly("status").Expect(exitDone, edit.words...)

		edit.patch(edit.undo)
		w.AwaitCondition("Degraded", "False")
		w.AwaitCondition("WorkflowComplete", "True")
		h.Equal(t, "the applied spec", w.Applied(), applied)
		expectNothingApplied(t, writes())
	}
	w.ExpectReboots(0)
}

func TestADefaultMissingFromTheAppliedRecordIsNoChange(t *testing.T) {
	w := suite.New(t, h.Options{})
	w.StopOperator()
	editRecord(t, w, "applied", func(spec map[string]any) {
		ovn := spec["defaultNetwork"].(map[string]any)["ovnKubernetesConfig"].(map[string]any)
		for _, field := range []string{"genevePort", "policyAuditConfig"} {
			h.Equal(t, field+" was recorded", ovn[field] != nil, true)
			delete(ovn, field)
		}
		delete(spec, "useMultiNetworkPolicy")
	})
	writes := w.RecordWrites()

	w.StartOperator()

	w.Consistently("no workflow starts", func() bool { return len(w.Journal()) == 1 && w.Condition("Degraded").Status == "False" })
	expectNothingApplied(t, writes())
}

func TestForceResetKeepsTheOldConfigAndFollowsTheRollout(t *testing.T) {
	w := suite.New(t, h.Options{})
	// An unset MTU must not follow a new reading of the hosts.
	w.Patch(h.Get[corev1.ConfigMap](w, h.Namespace, "mtu"), `{"data":{"mtu":"9000"}}`)
	old, oldUID := w.Applied(), w.AppliedConfigMap().UID
	w.PatchOVN(`{"genevePort":6082}`)
	awaitRejection(w, "6082")
	w.CnoctlReadOnly("force-reset").Expect(exitRefused, "--yes")
	w.CnoctlReadOnly("force-reset", "--dry-run").Expect(exitDone, "genevePort: 6081 -> 6082")

	writes := w.RecordWrites()
	w.Hold(sandbox.HopWorkloads)
	cmd := w.StartCnoctl("force-reset", "--yes")
	w.AwaitWorkflow("ForceReset", "RollingOut")
	w.Consistently("cnoctl follows the rollout", func() bool { return !cmd.Ended() })
	w.Release(sandbox.HopWorkloads)
	cmd.Wait().Expect(exitDone, "Forced although unsafe", "6081 -> 6082", "Warning: forcing", "Succeeded")

	expectOrder(t, writes(), namedWrite{"the old config in the journal", func(w h.Write) bool {
		stored, _ := w.Stored()
		return w.To(h.JournalName) && stored.Kind == "ForceReset" && stored.Plan.From != nil
	}}, deletionOf(h.AppliedName))
	h.Equal(t, "the config in the journal", w.Journal()[0].Plan.From, old)
	h.Equal(t, "applied-cluster is a new object", w.AppliedConfigMap().UID != oldUID, true)
	h.Contains(t, w.OVNConfig(), "6082", "1400")
	h.Equal(t, "nodes on the new pods", w.OVNNode().Status.UpdatedNumberScheduled, 3)
	h.Equal(t, "Degraded", w.Condition("Degraded").Status, "False")
	w.ExpectReboots(0)
	w.ExpectPodMTU(1400)

	w.PatchOVN(`{"mtu":100}`)
	awaitRejection(w, "100")
	w.CnoctlReadOnly("force-reset", "--yes").Expect(exitRefused, "invalid", "mtu")
}

// halfMigrate brings a migration to 1354 to where worker-1 alone lacks it.
func halfMigrate(w *h.World) {
	w.HoldNode("worker-1", sandbox.StagePicked)
	w.Cnoctl(migrate(1354, "--yes", "--wait=false")...).Expect(exitDone)
	w.AwaitHeld(1, "pool master 1/1", "pool worker 1/2")
}

func TestForceResetInAHalfDoneMigrationNeedsItsOwnFlag(t *testing.T) {
	// Cutting a migration short loses packets, which shows that the simulator can tell.
	w := suite.New(t, h.Options{ExpectViolation: true})
	w.HoldNode("master-0", sandbox.StagePicked)
	w.HoldNode("worker-1", sandbox.StagePicked)
	w.Cnoctl(migrate(1354, "--yes", "--wait=false")...).Expect(exitDone)
	w.AwaitHeld(1, "pool worker 1/2")

	w.CnoctlReadOnly("force-reset", "--yes").Expect(exitRefused, "--even-if-migrating", "master (0 of 1", "worker (1 of 2")

	cmd := w.StartCnoctl("force-reset", "--yes", "--even-if-migrating")
	w.AwaitWorkflow("ForceReset", "WaitingForMachines")
	w.ReleaseNode("worker-1")
	w.Eventually("packets are lost", func() bool { return len(w.Violations()) > 0 })
	w.ReleaseNode("master-0")
	cmd.Wait().Expect(exitDone)
	h.Equal(t, "the journal", outcomes(w), []string{"ForceReset Succeeded", "MTUMigration Superseded", "Install Succeeded"})
	w.ExpectPodMTU(1354)
}

func TestDeletingTheAppliedRecordByHandLiftsTheCheckAndEndsTheWorkflow(t *testing.T) {
	w := suite.New(t, h.Options{})
	halfMigrate(w)
	earlier := w.Checkpoint().ID
	w.StopOperator()
	h.Must(t, w.Client.Delete(t.Context(), w.AppliedConfigMap()))
	w.PatchOVN(`{"genevePort":6082}`)

	w.StartOperator()
	w.Eventually("another workflow takes over", func() bool { return !slices.Contains([]string{"", earlier}, w.Checkpoint().ID) })
	w.ReleaseNode("worker-1")

	w.AwaitWorkflow("Install", "Succeeded")
	h.Equal(t, "the journal", outcomes(w), []string{"Install Succeeded", "MTUMigration Superseded", "Install Succeeded"})
	h.Contains(t, w.OVNConfig(), "6082")
	h.Equal(t, "an event says that the check was skipped", slices.ContainsFunc(w.Events(), func(e corev1.Event) bool {
		return e.Reason == "SafetyCheckSkipped" && e.Type == corev1.EventTypeWarning
	}), true)
	w.ExpectPodMTU(1354)
}
