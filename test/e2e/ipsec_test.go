package e2e_test

import (
	"slices"
	"strings"
	"testing"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
)

// ipsecObjects names the IPsec daemons and MachineConfigs that exist.
func ipsecObjects(t *testing.T, w *h.World) []string {
	var found []string
	var configs mcfgv1.MachineConfigList
	h.Must(t, w.Client.List(t.Context(), &configs))
	for _, config := range configs.Items {
		found = append(found, config.Name)
	}
	for workload := range w.PodTemplates() {
		found = append(found, workload)
	}
	slices.Sort(found)
	return slices.DeleteFunc(found, func(name string) bool { return !strings.Contains(name, "ipsec") })
}

func expectHostSupport(t *testing.T, w *h.World, want bool) {
	t.Helper()
	for node, machine := range w.Machines() {
		h.Equal(t, "host support on "+node, machine.IPsec, want)
	}
}

func TestEnablingIPsecWithoutRoomLowersTheMTUFirst(t *testing.T) {
	w := suite.New(t, h.Options{})
	cmd, answer := askOnTerminal(t, w, "ipsec", "enable")
	h.Contains(t, cmd.Stdout.String(), "3 reboots per node", "1400 -> 1354")
	h.Equal(t, "writes before the answer", len(w.CLIWrites()), 0)

	answer("y\n")

	cmd.Wait().Expect(exitDone)
	w.ExpectReboots(3)
	w.ExpectPodMTU(1354)
	expectHostSupport(t, w, true)
	h.Equal(t, "encrypting", w.Encrypting(), true)
	for _, boot := range w.Boots()[:6] {
		h.Equal(t, "host support on "+boot.Node+" during the MTU rounds", boot.IPsec, false)
	}
}

func TestAnIPsecEditWithoutRoomWaitsWithTheSamePlan(t *testing.T) {
	w := suite.New(t, h.Options{})
	writes := w.RecordWrites()

	w.PatchOVN(`{"ipsecConfig":{"mode":"Full"}}`)

	h.Contains(t, w.AwaitCondition("WorkflowBlocked", "True").Message, "1400", "1354", "3 times")
	w.Consistently("the edit waits", func() bool { return w.Checkpoint().Phase == "Pending" })
	expectNothingApplied(t, writes())
	w.CnoctlReadOnly("ipsec", "enable", "--dry-run").Expect(exitDone, "3 reboots per node")
}

func TestEncryptionWaitsForEveryHostAndDisablingLeavesNothingBehind(t *testing.T) {
	w := suite.New(t, h.Options{Cluster: sandbox.Options{OperatorConfig: withMTU(1354)}})
	w.HoldNode("worker-1", sandbox.StageDrained)
	cmd := w.StartCnoctl("ipsec", "enable", "--yes")
	w.AwaitHeld(1, "pool master 1/1", "pool worker 1/2")
	h.Equal(t, "encrypting before the last host has support", w.Encrypting(), false)
	w.ReleaseNode("worker-1")
	cmd.Wait().Expect(exitDone, "1 reboot per node")
	w.ExpectReboots(1)
	h.Equal(t, "encrypting", w.Encrypting(), true)
	all := []string{"80-ipsec-master-extensions", "80-ipsec-worker-extensions", "ovn-ipsec-host"}
	h.Equal(t, "IPsec objects", ipsecObjects(t, w), all)

	w.CnoctlReadOnly(migrate(1400, "--yes")...).Expect(exitRefused, "1400 + 146", "1500")

	writes := w.RecordWrites()
	w.Hold(sandbox.HopWorkloads)
	cmd = w.StartCnoctl("ipsec", "disable", "--yes")
	w.Eventually("the nodes are told to stop encrypting", func() bool { return !w.Encrypting() })
	w.Consistently("the daemons stay until the nodes have stopped", func() bool { return slices.Equal(ipsecObjects(t, w), all) })
	w.Release(sandbox.HopWorkloads)
	cmd.Wait().Expect(exitDone)

	for _, config := range all[:2] {
		expectOrder(t, writes(), deletionOf("/daemonsets/ovn-ipsec-host"), deletionOf("/machineconfigs/"+config))
	}
	h.Equal(t, "IPsec objects left", ipsecObjects(t, w), []string{})
	expectHostSupport(t, w, false)
	w.ExpectReboots(2)
	w.ExpectPodMTU(1354)
}

func TestIPsecStaysOnWhileNodesAreDownOrUpdating(t *testing.T) {
	w := suite.New(t, h.Options{Cluster: sandbox.Options{OperatorConfig: withOVN(operv1.OVNKubernetesConfig{
		IPsecConfig: &operv1.IPsecConfig{Mode: operv1.IPsecModeFull},
	})}})
	writes := w.RecordWrites()
	on := func() bool {
		return w.Encrypting() && h.Find[appsv1.DaemonSet](w, h.OVNNamespace, "ovn-ipsec-host") != nil
	}

	h.Must(t, w.SetNotReady(t.Context(), "master-0"))
	w.Eventually("its pod is down", func() bool { return w.OVNNode().Status.NumberReady == 2 })
	w.Consistently("IPsec is on beside a NotReady node", on)

	w.HoldNode("worker-0", sandbox.StageRebooting)
	h.Must(t, w.AddMachineConfig(t.Context(), "99-other", "worker"))
	w.AwaitStage("worker-0", sandbox.StageRebooting)
	// A fresh operator cannot have missed any of it.
	w.StopOperator()
	w.StartOperator()
	w.Consistently("IPsec is on while a pool updates", on)
	expectNothingApplied(t, writes())
}

func TestAnEmptyIPsecConfigMeansFull(t *testing.T) {
	w := suite.New(t, h.Options{Cluster: sandbox.Options{OperatorConfig: withOVN(operv1.OVNKubernetesConfig{IPsecConfig: &operv1.IPsecConfig{}})}})
	written := func() *operv1.IPsecConfig {
		return w.OperatorConfig().Spec.DefaultNetwork.OVNKubernetesConfig.IPsecConfig
	}
	h.Equal(t, "the stored ipsecConfig", written(), &operv1.IPsecConfig{})
	h.Equal(t, "encrypting", w.Encrypting(), true)

	w.CnoctlReadOnly("ipsec", "enable", "--yes").Expect(exitDone, "Nothing to do")

	w.CnoctlReadOnly("ipsec", "enable", "--mode", "external", "--yes").Expect(exitDone, "Nothing to do")

	w.Cnoctl("ipsec", "disable", "--keep-host-support", "--yes").Expect(exitDone, "no reboots")
	h.Equal(t, "the written mode", written().Mode, operv1.IPsecModeExternal)
	h.Equal(t, "encrypting afterwards", w.Encrypting(), false)
}
