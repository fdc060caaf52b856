package stock_test

import (
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
)

// startUnseen starts a migration, and returns once its patch is in and before stock has read it.
func (w world) startUnseen() *h.Command {
	w.HoldStock(sandbox.StockBeforePass)
	cmd := w.StartCnoctl(migrate(roomyMTU)...)
	w.awaitSaying("1 Rendering", "to accept the change")
	return cmd
}

func (w world) stockDies() {
	w.KillStock()
	h.Must(w.t, w.ExpireStockLease(w.t.Context()))
	w.Wake()
}

func TestADeadStockIsNamedBeforeAndDuringAChange(t *testing.T) {
	const down = "the network operator is not running"
	w := onModel(t, sandbox.Options{})
	w.stockDies()
	w.CnoctlReadOnly(migrate(roomyMTU)...).Expect(exitRefused, down)
	w.CnoctlReadOnly("status").Expect(exitDone, down)
	w.ReviveStock()
	w.Eventually("stock is back", func() bool { return w.Cnoctl(migrate(roomyMTU, "--dry-run")...).Code == exitDone && w.idle() })

	// It dies with the change accepted, its conditions healthy, and the nodes not told.
	cmd := w.startUnseen()
	w.HoldStock(sandbox.StockBeforeStatus)
	w.awaitSaying("1 RollingOut", "to publish the change")
	w.stockDies()
	w.awaitSaying("1 RollingOut", down)
	w.ExpectReboots(0)

	w.ReleaseStock()
	w.ReviveStock()
	cmd.Wait().Expect(exitDone, "Succeeded")
	w.expectMigrated()
}

func TestAnUnmanagedStockIsNamedAndHoldsBackSuccess(t *testing.T) {
	const unmanaged, managed = `{"managementState":"Unmanaged"}`, `{"managementState":"Managed"}`
	w := onModel(t, sandbox.Options{})
	enable := []string{"ipsec", "enable", "--mode", "external", "--yes"}
	w.PatchOperatorConfig(unmanaged)
	w.CnoctlReadOnly(enable...).Expect(exitRefused, "Unmanaged")
	w.PatchOperatorConfig(managed)

	w.HoldNode("worker-0", sandbox.StagePicked)
	cmd := w.StartCnoctl(enable...)
	w.awaitSaying("1 WaitingForMachines", "pool worker 0/1")
	w.PatchOperatorConfig(unmanaged)
	w.ReleaseNode("worker-0")
	w.awaitSaying("1 Finalizing", "Unmanaged")

	w.PatchOperatorConfig(managed)
	cmd.Wait().Expect(exitDone, "Succeeded")
}

func TestAnAdditionalNetworkThatFailsEveryPassIsNamedAndStockIsWokenAfterwards(t *testing.T) {
	const named = `additional network "storage" names the namespace "absent"`
	w := onModel(t, sandbox.Options{Delays: sandbox.Delays{StockRetry: time.Hour, StockGrace: time.Hour}})
	network := `{"additionalNetworks":[{"name":"storage","namespace":"absent","type":"Raw","rawCNIConfig":"{\"cniVersion\":\"0.3.1\",\"type\":\"bridge\"}"}]}`
	w.PatchOperatorConfig(network)
	w.Eventually("stock records the network", func() bool { return len(w.Applied().AdditionalNetworks) == 1 })
	w.CnoctlReadOnly(migrate(roomyMTU)...).Expect(exitRefused, named)
	w.PatchOperatorConfig(`{"additionalNetworks":null}`)
	w.Eventually("stock drops the network", func() bool { return len(w.Applied().AdditionalNetworks) == 0 && w.idle() })

	cmd := w.startUnseen()
	w.PatchOperatorConfig(network)
	w.ReleaseStock()
	w.awaitSaying("1 RollingOut", named)
	w.Eventually("stock backs off", w.idle)
	w.ExpectReboots(0)

	h.Must(t, w.Client.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "absent"}}))
	w.Wake()
	cmd.Wait().Expect(exitDone, "Succeeded")
	w.expectMigrated()
}

func TestMachineConfigsSkippedForABusyMCOAreAwaited(t *testing.T) {
	w := onModel(t, roomy())
	w.Hold(sandbox.HopOperator)
	setProgressing := func(status configv1.ConditionStatus) {
		mco := h.Get[configv1.ClusterOperator](w.World, "", "machine-config")
		for i, condition := range mco.Status.Conditions {
			if condition.Type == configv1.OperatorProgressing {
				mco.Status.Conditions[i].Status = status
			}
		}
		h.Must(t, w.Client.Status().Update(t.Context(), mco))
	}
	setProgressing(configv1.ConditionTrue)

	cmd := w.StartCnoctl("ipsec", "enable", "--yes")
	w.awaitSaying("1 RollingOut", "machine-config, which is progressing")
	w.Eventually("stock rests", w.idle)
	h.Equal(t, "IPsec", w.ipsec(), ipsec{})

	setProgressing(configv1.ConditionFalse)
	w.Release(sandbox.HopOperator)
	cmd.Wait().Expect(exitDone, "Succeeded")
	h.Equal(t, "IPsec", w.ipsec(), w.ipsecOn())
	w.ExpectReboots(1)
}

func TestARefusalIsQuotedAndOurPatchWithdrawn(t *testing.T) {
	w := onModel(t, sandbox.Options{})
	want := w.OperatorConfig().Spec
	cmd := w.startUnseen()
	w.PatchOVN(`{"genevePort":6082}`)
	w.ReleaseStock()

	cmd.Wait().Expect(exitRefused, "Not applying unsafe configuration change", "cannot change ovn-kubernetes genevePort")

	want.DefaultNetwork.OVNKubernetesConfig.GenevePort = new(uint32(6082))
	h.Equal(t, "the spec", w.JSON(w.OperatorConfig().Spec), w.JSON(want))
	h.Equal(t, "the outcome", w.Journal()[0].Phase, "Rejected")
	w.ExpectReboots(0)
}

func TestIPsecIsRefusedByNameOnARelease414(t *testing.T) {
	w := onModel(t, sandbox.Options{Version: "4.14.30"})
	w.CnoctlReadOnly("ipsec", "enable", "--yes").Expect(exitRefused, "OpenShift 4.14.30 has no ipsecConfig.mode", "4.15")
	w.CnoctlReadOnly(migrate(roomyMTU, "--dry-run")...).Expect(exitDone)
}
