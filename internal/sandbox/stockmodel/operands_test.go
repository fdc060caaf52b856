package stockmodel_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cnoctl/cnoctl/internal/sandbox"
)

const (
	bothMachineConfigs = "80-ipsec-master-extensions 80-ipsec-worker-extensions"
	bothDaemons        = "ovn-ipsec-containerized ovn-ipsec-host"
)

// expectIPsec runs a pass, then checks stock's MachineConfigs and daemons, and the switch in OVN.
func (w *world) expectIPsec(machineConfigs, daemons string, encrypting bool) {
	w.t.Helper()
	w.poke()
	w.run(onePass)
	got := strings.Join(w.names(&mcfgv1.MachineConfigList{}, "80-ipsec"), " ")
	w.expect(got == machineConfigs, "the MachineConfigs are %q, want %q", got, machineConfigs)
	got = strings.Join(w.names(&appsv1.DaemonSetList{}, "ipsec"), " ")
	w.expect(got == daemons, "the daemons are %q, want %q", got, daemons)
	on := w.node().Annotations["networkoperator.openshift.io/ipsec-enabled"] == "true"
	w.expect(on == encrypting, "encrypting is %v", on)
}

func TestExternalAndFullDifferOnlyInDaemonsAndSwitch(t *testing.T) {
	w := installed(t, withoutTimers())
	w.edit(ipsec("External"))
	w.expectIPsec(bothMachineConfigs, "", false)
	w.setPool("master", 1, []string{"80-ipsec-master-extensions"})
	w.setPool("worker", 2, []string{"80-ipsec-worker-extensions"})
	w.edit(ipsec("Full"))
	w.expectIPsec(bothMachineConfigs, "ovn-ipsec-host", true)
	w.Hold(sandbox.HopWorkloads)
	w.edit(ipsec("External"))
	w.expectIPsec(bothMachineConfigs, "ovn-ipsec-host", false)
	w.expectIPsec(bothMachineConfigs, "ovn-ipsec-host", false)
	w.Release(sandbox.HopWorkloads)
	w.run(10 * time.Second)
	w.expectIPsec(bothMachineConfigs, "", false)
}

func TestMachineConfigsAreSkippedInSilenceWhileTheMCOIsBusy(t *testing.T) {
	w := installed(t, withoutTimers())
	setBusy := func(status configv1.ConditionStatus) {
		co := get[configv1.ClusterOperator](w, "", "machine-config")
		i := slices.IndexFunc(co.Status.Conditions, func(c configv1.ClusterOperatorStatusCondition) bool { return c.Type == configv1.OperatorProgressing })
		co.Status.Conditions[i].Status = status
		must(t, w.Client.Status().Update(w.ctx, co))
	}
	setBusy(configv1.ConditionTrue)
	w.edit(ipsec("Full"))
	w.expectIPsec("", bothDaemons, true)
	w.expectCondition("Degraded", "False")
	w.expectCondition("Progressing", "False")
	setBusy(configv1.ConditionFalse)
	w.expectIPsec(bothMachineConfigs, bothDaemons, true)
	setBusy(configv1.ConditionTrue)
	w.expectIPsec(bothMachineConfigs, bothDaemons, true)
}

func TestUsersMachineConfigsReplaceStocks(t *testing.T) {
	w := installed(t, withoutTimers())
	for _, role := range []string{"master", "worker"} {
		must(t, w.Client.Create(w.ctx, &mcfgv1.MachineConfig{ObjectMeta: metav1.ObjectMeta{
			Name: "99-mine-" + role, Labels: map[string]string{"machineconfiguration.openshift.io/role": role},
			Annotations: map[string]string{"user-ipsec-machine-config": "true"},
		}}))
	}
	w.edit(ipsec("Full"))
	w.expectIPsec("", bothDaemons, true)
}

func TestOldReleasesEncryptForAnyIPsecConfigWithoutMachineConfigs(t *testing.T) {
	w := installed(t, sandbox.Options{Version: "4.13.5"})
	w.edit(ipsec("Disabled"))
	w.expectIPsec("", "ovn-ipsec", false)
	w.expect(get[appsv1.DaemonSet](w, ovnNamespace, "ovnkube-master").Generation == 2, "ovnkube-master did not roll")
	w.edit(ovn(`{"ipsecConfig":null}`))
	w.expectIPsec("", "", false)
}

func TestWorkloadsRollOnlyForTheirOwnSettings(t *testing.T) {
	w := installed(t, withoutTimers())
	for _, step := range []struct {
		edit               func(string)
		spec               string
		node, controlPlane int64
	}{
		{w.edit, ovn(`{"gatewayConfig":{"routingViaHost":true}}`), 1, 1},
		{w.edit, ovn(`{"ipv4":{"internalJoinSubnet":"100.70.0.0/16"}}`), 1, 1},
		{w.edit, ovn(`{"policyAuditConfig":{"rateLimit":5}}`), 1, 0},
		{w.edit, `{"useMultiNetworkPolicy":true}`, 0, 1},
		{w.editCluster, `{"clusterNetwork":[{"cidr":"10.128.0.0/13","hostPrefix":23}]}`, 1, 1},
		{w.edit, migration(1400, 1354), 0, 0},
	} {
		node, controlPlane := w.node().Generation, w.controlPlane().Generation
		step.edit(step.spec)
		w.run(onePass)
		node, controlPlane = w.node().Generation-node, w.controlPlane().Generation-controlPlane
		w.expect(node == step.node && controlPlane == step.controlPlane, "%s rolled the nodes %d times and the control plane %d", step.spec, node, controlPlane)
	}
}

func TestAStackChangeReachesTheNodesOnePassAfterTheControlPlane(t *testing.T) {
	const family = "networkoperator.openshift.io/ip-family-mode"
	w := installed(t, withoutTimers())
	w.editCluster(`{"serviceNetwork":["172.30.0.0/16","fd02::/112"],
		"clusterNetwork":[{"cidr":"10.128.0.0/14","hostPrefix":23},{"cidr":"fd01::/48","hostPrefix":64}]}`)
	w.run(3 * onePass)
	w.expect(w.controlPlane().Annotations[family] == "dual-stack" && len(w.status().ServiceNetwork) == 2, "the control plane was not converted")
	w.expect(w.node().Annotations[family] == "single-stack", "the nodes did not wait")
	w.poke()
	w.run(onePass)
	w.expect(w.node().Annotations[family] == "dual-stack", "the nodes were not converted")
}

func TestOpenShiftSDNGivesWayOnlyDuringAMigration(t *testing.T) {
	opts := withoutTimers()
	opts.Version, opts.ClusterConfig = "4.16.0", &configv1.NetworkSpec{
		NetworkType: "OpenShiftSDN", ServiceNetwork: []string{"172.30.0.0/16"},
		ClusterNetwork: []configv1.ClusterNetworkEntry{{CIDR: "10.128.0.0/14", HostPrefix: 23}},
	}
	w := installed(t, opts)
	w.editCluster(`{"networkType":"OVNKubernetes"}`)
	w.run(time.Second)
	w.expectCondition("Degraded", "when not doing migration")
	w.editCluster(`{"networkType":"OpenShiftSDN"}`)
	w.edit(`{"migration":{"networkType":"OVNKubernetes"}}`)
	w.run(onePass)
	w.expect(w.status().Migration.NetworkType == "OVNKubernetes" && w.status().ClusterNetworkMTU == 1450, "the status is %+v", w.status())
	w.editCluster(`{"networkType":"OVNKubernetes"}`)
	w.run(2 * onePass)
	w.expect(w.status().NetworkType == "OVNKubernetes" && w.status().ClusterNetworkMTU == 1400, "the status is %+v", w.status())
	w.expect(slices.Equal(w.names(&appsv1.DaemonSetList{}, ""), []string{"multus", "ovnkube-node"}), "sdn was not replaced")
	w.expect(get[appsv1.DaemonSet](w, "openshift-multus", "multus").Generation == 2, "Multus did not roll")
}
