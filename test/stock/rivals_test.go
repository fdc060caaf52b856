package stock_test

import (
	"testing"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
)

const interrupted = "the migration was interrupted"

func TestAMigrationStartedByHandIsShownAndFinishedOnlyAfterItsFirstRound(t *testing.T) {
	w := onModel(t, sandbox.Options{Workers: 2})
	w.HoldNode("worker-1", sandbox.StagePicked)
	w.PatchOperatorConfig(startPatch(1400, roomyMTU))
	w.AwaitStage("worker-1", sandbox.StagePicked)

	w.CnoctlReadOnly("status").Expect(exitDone, "from 1400 to 1354 was started by hand", "cnoctl migrate mtu --to 1354")
	w.CnoctlReadOnly(migrate(1300)...).Expect(exitRefused, "1354")
	cmd := w.StartCnoctl("resume", "--yes")
	w.awaitSaying("1 Validating", "pool worker 1/2")
	h.Equal(t, "patches while a node is on the old MTU", w.specPatches(w.Writes()), nil)
	w.ReleaseNode("worker-1")

	cmd.Wait().Expect(exitDone, "1 reboot per node", "Succeeded")
	h.Equal(t, "patches", w.specPatches(w.Writes()), []string{finishPatch(roomyMTU)})
	w.expectMigrated()
}

func TestARemovedMigrationThatStockRefusesIsPutBack(t *testing.T) {
	w, cmd := halfMigrated(t)

	w.PatchOperatorConfig(`{"migration":null}`)

	cmd.Wait().Expect(exitFailure, interrupted, "mixed: worker", "cnoctl resume")
	w.AwaitCondition("Degraded", "True")
	w.CnoctlReadOnly("status").Expect(exitDone, interrupted, "mixed: worker", "MTU without migration")
	w.CnoctlReadOnly("resume").Expect(exitRefused, "--yes")
	w.ReleaseNode("worker-1")
	w.Cnoctl("resume", "--yes").Expect(exitDone, "puts the step back", "Succeeded")
	w.expectMigrated()
}

// Nobody is running when this edit lands, and the MCO has yet to act on it.
func TestARemovedMigrationThatStockAcceptsIsPutBack(t *testing.T) {
	w, cmd := halfMigrated(t)
	cmd.Interrupt()
	cmd.Wait()
	published := w.JSON(w.ClusterConfig().Status)
	w.Hold(sandbox.HopOperator)

	w.PatchOperatorConfig(finishPatch(roomyMTU))

	w.Eventually("stock ends the migration", func() bool { return w.ClusterConfig().Status.Migration == nil })
	w.CnoctlReadOnly("status").Expect(exitDone, interrupted, "mixed: worker")
	cmd = w.StartCnoctl("resume", "--yes")
	w.Eventually("the migration is published again", func() bool { return w.JSON(w.ClusterConfig().Status) == published })
	w.Release(sandbox.HopOperator)
	w.ReleaseNode("worker-1")
	cmd.Wait().Expect(exitDone, "puts the step back", "Succeeded")
	w.expectMigrated()
}

func TestAGitOpsOwnerIsNamedAndKeepsItsOtherFields(t *testing.T) {
	w := onModel(t, sandbox.Options{})
	w.apply("argocd-controller", `{"apiVersion":"operator.openshift.io/v1","kind":"Network","metadata":{"name":"cluster"},
 "spec":{"logLevel":"Debug","defaultNetwork":{"ovnKubernetesConfig":{"mtu":1400}}}}`)
	w.Eventually("stock takes the edit", func() bool { return w.Applied().LogLevel == "Debug" })

	w.Cnoctl(migrate(roomyMTU)...).Expect(exitDone, "also managed by argocd-controller")

	h.Equal(t, "patches", w.specPatches(w.Writes()), []string{startPatch(1400, roomyMTU), finishPatch(roomyMTU)})
	h.Equal(t, "the log level", w.OperatorConfig().Spec.LogLevel, "Debug")
}

func TestTheAdministratorsIPsecMachineConfigsAreAwaitedAndKept(t *testing.T) {
	w := onModel(t, roomy())
	w.HoldNode("worker-0", sandbox.StagePicked)
	for _, role := range []string{"master", "worker"} {
		w.apply("administrator", `{"apiVersion":"machineconfiguration.openshift.io/v1","kind":"MachineConfig",
 "metadata":{"name":"own-`+role+`","labels":{"machineconfiguration.openshift.io/role":"`+role+`"},"annotations":{"user-ipsec-machine-config":"true"}},
 "spec":{"extensions":["ipsec"],"config":{"ignition":{"version":"3.2.0"}}}}`)
	}

	cmd := w.StartCnoctl("ipsec", "enable", "--yes")
	w.awaitSaying("1 WaitingForMachines", "pool worker 0/1")
	h.Equal(t, "encrypting before every host can", w.Encrypting(), false)
	w.ReleaseNode("worker-0")
	cmd.Wait().Expect(exitDone, "administrator's own MachineConfigs")
	h.Equal(t, "IPsec", w.ipsec(), ipsec{Encrypting: true, HostDaemon: true, Hosts: 2})

	w.Cnoctl("ipsec", "disable", "--yes").Expect(exitDone)
	h.Equal(t, "IPsec", w.ipsec(), ipsec{Hosts: 2})
	h.Get[mcfgv1.MachineConfig](w.World, "", "own-worker")
	w.ExpectReboots(1)
}
