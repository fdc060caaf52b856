package e2e_test

import (
	"testing"

	h "github.com/cnoctl/cnoctl/test/harness"
)

func TestTheWorkflowOutlivesCnoctlAndTheSameCommandReattaches(t *testing.T) {
	w := suite.New(t, h.Options{})
	halfMigrate(w)
	id := w.Checkpoint().ID

	w.CnoctlReadOnly(migrate(1354, "--yes", "--timeout", "1ms")...).Expect(exitUnderWay, "timed out", "Step:", "pool worker 1/2")
	w.CnoctlReadOnly("status", "--watch", "--timeout", "1ms").Expect(exitUnderWay, "pool worker 1/2")

	interrupted, again, resumed := w.StartCnoctl(migrate(1354, "--yes")...), w.StartCnoctl(migrate(1354, "--yes")...), w.StartCnoctl("resume")
	for _, cmd := range []*h.Command{interrupted, again, resumed} {
		w.Eventually("cnoctl shows progress", func() bool { return cmd.Stderr.String() != "" })
	}
	interrupted.Interrupt()
	interrupted.Wait().Expect(exitUnderWay, "interrupted")

	w.ReleaseNode("worker-1")
	again.Wait().Expect(exitDone, id+" is already making this change", "Succeeded")
	resumed.Wait().Expect(exitDone, id, "Succeeded")
	h.Equal(t, "the journal", outcomes(w), []string{"MTUMigration Succeeded", "Install Succeeded"})
	w.ExpectReboots(2)
}

func TestASecondChangeIsRefusedOrWaitsItsTurn(t *testing.T) {
	w := suite.New(t, h.Options{})
	halfMigrate(w)
	id, applied := w.Checkpoint().ID, w.Applied()

	w.CnoctlReadOnly(migrate(1300, "--yes")...).Expect(exitRefused, id, "MTUMigration")
	w.CnoctlReadOnly("ipsec", "enable", "--yes").Expect(exitRefused, id, "MTUMigration")

	w.PatchOVN(`{"policyAuditConfig":{"rateLimit":33}}`)
	w.Consistently("the migration keeps its place", func() bool { return w.Checkpoint().ID == id })
	h.Contains(t, w.Condition("WorkflowComplete").Message, "a newer edit waits")
	w.CnoctlReadOnly("status").Expect(exitDone, "a newer edit waits")
	h.Equal(t, "the applied spec", w.Applied(), applied)
	h.Equal(t, "Upgradeable", w.Condition("Upgradeable").Status, "False")

	w.ReleaseNode("worker-1")
	w.AwaitWorkflow("Update", "Succeeded")
	h.Equal(t, "the journal", outcomes(w), []string{"Update Succeeded", "MTUMigration Succeeded", "Install Succeeded"})
	h.Equal(t, "the rate limit", *w.Applied().DefaultNetwork.OVNKubernetesConfig.PolicyAuditConfig.RateLimit, 33)
	w.ExpectReboots(2)
	w.ExpectPodMTU(1354)
}
