package sandbox_test

import (
	"testing"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	networkv1 "github.com/openshift/api/network/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cnoctl/cnoctl/internal/sandbox"
)

func small() sandbox.Options { return sandbox.Options{Masters: 1, Workers: 2} }

func (w *world) expectMTUs(host, pod sandbox.MTU) {
	w.t.Helper()
	for node, m := range w.Machines() {
		w.expect(m.Host == host && m.Pod == pod, "%s has host %v and pod %v, want %v and %v", node, m.Host, m.Pod, host, pod)
	}
}

func plain(mtu int) sandbox.MTU { return sandbox.MTU{Accepts: mtu, Sends: mtu} }

func (w *world) addIPsec(role string) *mcfgv1.MachineConfig {
	mc := &mcfgv1.MachineConfig{
		ObjectMeta: metav1.ObjectMeta{Name: "80-ipsec-" + role, Labels: map[string]string{mcfgv1.MachineConfigRoleLabelKey: role}},
		Spec:       mcfgv1.MachineConfigSpec{Extensions: []string{"ipsec"}},
	}
	must(w.t, w.Client.Create(w.ctx, mc))
	return mc
}

func (w *world) encrypt(on string) {
	ds := w.daemonSet()
	w.change(ds, func() {
		ds.Annotations = map[string]string{"networkoperator.openshift.io/ipsec-enabled": on}
		ds.Spec.Template.Spec.Containers[0].Args = []string{"ipsec=" + on}
	})
}

func TestRebootingStraightIntoANewMTULosesPackets(t *testing.T) {
	w := inMemory(t, small())
	w.configure(1354, 0)
	w.settle()
	w.expectMTUs(plain(1500), plain(1400))
	w.expectNoViolation()
	w.Reboot("worker-1")
	w.settle()
	w.expect(w.violated("among pods: master-0 sends 1400 bytes but worker-1 accepts 1354"), "violations: %q", w.Violations())
}

func TestFinishingBeforeTheFirstRoundEndsLosesPackets(t *testing.T) {
	w := inMemory(t, sandbox.Options{Masters: 1, Workers: 3})
	w.begin(1354, 1500)
	w.until("a worker has migrated", func() bool { return w.Machines()["worker-0"].Migrating })
	w.finish(1354)
	w.settle()
	w.expect(w.violated("among pods"), "violations: %q", w.Violations())
}

func TestPublishingBeforeWritingTheConfigMapLosesPackets(t *testing.T) {
	w := inMemory(t, small())
	w.publish(1400, 1354, 1500)
	w.settle()
	w.expectMTUs(plain(1500), plain(1400))
	w.finish(1354)
	w.settle()
	w.expect(w.violated("among pods"), "violations: %q", w.Violations())
}

func TestHardwareIncreaseNeedsAPermanentHostMTU(t *testing.T) {
	const conf = "[connection-eth0-mtu]\nmatch-device=interface-name:eth0\nethernet.mtu=9100\n"
	for name, tc := range map[string]struct {
		makePermanent func(*world)
		reboots       int
	}{
		"by MachineConfig": {reboots: 3, makePermanent: func(w *world) {
			for _, role := range []string{"master", "worker"} {
				must(w.t, w.AddHostFile(w.ctx, "01-"+role+"-interface", role, "/etc/NetworkManager/conf.d/99-eth0-mtu.conf", conf))
			}
		}},
		"by DHCP": {reboots: 2, makePermanent: func(w *world) { w.SetDHCPMTU(9100) }},
	} {
		t.Run(name, func(t *testing.T) {
			w := inMemory(t, small())
			w.begin(9000, 9100)
			w.settle()
			tc.makePermanent(w)
			w.settle()
			w.expectMTUs(sandbox.MTU{Accepts: 9100, Sends: 1500}, sandbox.MTU{Accepts: 9000, Sends: 1400})
			w.finish(9000)
			w.settle()
			w.expectMTUs(plain(9100), plain(9000))
			w.expectReboots(tc.reboots)
			w.expectNoViolation()
		})
	}
}

func TestRestartingThePluginOnAnOldHostIsCaught(t *testing.T) {
	w := inMemory(t, small())
	w.configure(9000, 1400)
	w.encrypt("false")
	w.settle()
	w.expect(w.violated("cannot start on master-0"), "violations: %q", w.Violations())
}

func TestASmallLinkIsCaught(t *testing.T) {
	w := inMemory(t, small())
	w.expect(w.SetLinkMTU("nobody", 1450) != nil, "an unknown node was accepted")
	must(t, w.SetLinkMTU("worker-1", 1450))
	w.expect(w.violated("among hosts") && w.violated("pods on worker-1"), "violations: %q", w.Violations())
}

func TestEncryptionNeedsHostSupportAndRoom(t *testing.T) {
	for name, tc := range map[string]struct {
		hostMTU int
		roles   []string
		want    string
	}{
		"ready":          {hostMTU: 1546, roles: []string{"master", "worker"}},
		"one byte short": {hostMTU: 1545, roles: []string{"master", "worker"}, want: "lack the 46 bytes"},
		"one pool short": {hostMTU: 1546, roles: []string{"master"}, want: "worker-0 has no IPsec host support"},
	} {
		t.Run(name, func(t *testing.T) {
			w := inMemory(t, sandbox.Options{Masters: 1, Workers: 1, HostMTU: tc.hostMTU})
			for _, role := range tc.roles {
				w.addIPsec(role)
			}
			w.settle()
			w.encrypt("true")
			w.settle()
			if tc.want == "" {
				w.expectNoViolation()
			} else {
				w.expect(w.violated(tc.want), "violations: %q", w.Violations())
			}
		})
	}
}

func TestHostSupportMustOutlastTheRolloutThatEndsEncryption(t *testing.T) {
	for _, early := range []bool{false, true} {
		w := inMemory(t, sandbox.Options{Masters: 1, HostMTU: 1546})
		mc := w.addIPsec("master")
		w.settle()
		w.encrypt("true")
		w.settle()
		if early {
			w.Hold(sandbox.HopWorkloads)
		}
		w.encrypt("false")
		w.settle()
		must(t, w.Client.Delete(w.ctx, mc))
		w.settle()
		w.expectReboots(2)
		w.expect(w.violated("no IPsec host support") == early, "early %v: violations %q", early, w.Violations())
	}
}

func TestOpenShiftSDNNodesReadTheirOwnConfig(t *testing.T) {
	w := inMemory(t, sandbox.Options{Masters: 1})
	must(t, w.Client.Delete(w.ctx, get[corev1.ConfigMap](w, ovnNamespace, "ovnkube-config")))
	sdn := func(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: "openshift-sdn", Name: name} }
	must(t, w.Client.Create(w.ctx, &corev1.ConfigMap{ObjectMeta: sdn("sdn-config")}))
	must(t, w.Client.Create(w.ctx, &networkv1.ClusterNetwork{ObjectMeta: metav1.ObjectMeta{Name: "default"}, MTU: new(uint32(1450))}))
	w.Reboot("master-0")
	w.settle()
	w.expectMTUs(plain(1500), plain(1450))
	must(t, w.Client.Create(w.ctx, &corev1.ConfigMap{
		ObjectMeta: sdn("sdn-config-mtu-migration"), Data: map[string]string{"mtu.yaml": "mtu: 1450\nroutable-mtu: 1300\n"},
	}))
	w.Reboot("master-0")
	w.settle()
	w.expectMTUs(plain(1500), sandbox.MTU{Accepts: 1450, Sends: 1300})
	w.expectNoViolation()
}

func TestTheContainerizedDaemonStandsInForHostSupport(t *testing.T) {
	w := inMemory(t, sandbox.Options{Masters: 1, HostMTU: 1546})
	ds := &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Namespace: ovnNamespace, Name: "ovn-ipsec-containerized"}}
	ds.Spec.Selector, ds.Spec.Template = podTemplate(nil)
	must(t, w.Client.Create(w.ctx, ds))
	w.encrypt("true")
	w.settle()
	w.expectNoViolation()
	must(t, w.Client.Delete(w.ctx, ds))
	w.settle()
	w.expect(w.violated("no IPsec host support"), "violations %q", w.Violations())
}
