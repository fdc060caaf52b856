//go:build guest && linux

package guest_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/cnoctl/cnoctl/test/dataplane/cluster"
	h "github.com/cnoctl/cnoctl/test/harness"
)

const (
	exitDone, exitRefused = 0, 3
	// podMTU leaves room for ESP, so that each change takes one reboot.
	podMTU = 1354
)

func TestIPsec(t *testing.T) {
	g := newLab(t, &operv1.NetworkSpec{DisableMultiNetwork: new(true), DefaultNetwork: operv1.DefaultNetworkDefinition{
		Type: operv1.NetworkTypeOVNKubernetes, OVNKubernetesConfig: &operv1.OVNKubernetesConfig{MTU: new(uint32(podMTU))},
	}})
	g.Install()
	for _, name := range cluster.Nodes {
		h.Contains(t, g.onHost(name, "ovs-appctl dpctl/show"), "system@ovs-system", "geneve")
	}
	g.expectClear("installed")

	g.underTraffic("ipsec enable", func() { g.Run("ipsec enable --yes").Expect(exitDone, "Succeeded") })
	g.ExpectReboots(1)
	g.expectEncrypted("check-ipsec", func() { g.expectCheck(exitDone) })
	g.expectEncrypted("pods-replaced", g.replaceIPsecPods)

	// The control: the check must see a fault that only the wire has.
	g.onHost(cluster.Worker, "nft 'add table ip fault; add chain ip fault in { type filter hook input priority 0; }; add rule ip fault in ip protocol esp drop'")
	g.expectCheck(exitRefused, "ESP packets were sent, but none arrived")
	g.onHost(cluster.Worker, "nft delete table ip fault")

	// In two commands, since the reboot would clear away whatever the first step had left in the kernel.
	g.underTraffic("ipsec disable --keep-host-support", func() {
		g.Run("ipsec disable --keep-host-support --yes").Expect(exitDone, "Succeeded")
	})
	g.expectClear("encryption-off")
	g.expectNoTunnels()
	g.underTraffic("ipsec disable", func() { g.Run("ipsec disable --yes").Expect(exitDone, "Succeeded") })
	g.ExpectReboots(2)
	g.expectClear("disabled")
	g.expectCheck(exitRefused, "the IPsec mode is Disabled")
}

// expectCheck lets the test go on whatever it finds, since a run is long.
func (g *guestLab) expectCheck(code int, words ...string) {
	g.T.Helper()
	result := g.Run("check ipsec")
	said := result.Stdout + result.Stderr
	missing := slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(said, word) })
	// With either of these, the check has passed without seeing the wire.
	blind := strings.Contains(said, "simulated") || strings.Contains(said, "could not watch")
	if result.Code != code || missing || blind {
		g.T.Errorf("check ipsec: exit code %d, want %d and %q, from the real wire:\n%s", result.Code, code, words, said)
	}
}

// watch captures the wire under traffic, none of which may be lost. It also returns the number of packets sent.
func (g *guestLab) watch(name string, during func()) (seen wire, sent int) {
	g.T.Helper()
	seen = g.capture(name, func() {
		carried := g.underTraffic(name, during)
		if sent = carried.Sent; sent == 0 || carried.TCPBytes == 0 || carried.Lost != 0 || carried.Stalls != 0 {
			g.T.Errorf("%s: %s", name, carried)
		}
	})
	return seen, sent
}

func (g *guestLab) expectClear(name string) {
	g.T.Helper()
	if seen, sent := g.watch(name, func() { time.Sleep(10 * time.Second) }); seen.esp != 0 || seen.clearGeneve < sent {
		g.T.Errorf("%s: the wire had %+v, want all %d packets as clear Geneve", name, seen, sent)
	}
}

func (g *guestLab) expectEncrypted(name string, during func()) {
	g.T.Helper()
	if seen, sent := g.watch(name, during); seen.clearGeneve != 0 || seen.esp < sent {
		g.T.Errorf("%s: the wire had %+v, want all %d packets as ESP", name, seen, sent)
	}
}

func (g *guestLab) ipsecPods() []corev1.Pod {
	return slices.DeleteFunc(g.Pods(), func(pod corev1.Pod) bool { return pod.Labels["app"] != "ovn-ipsec" })
}

// replaceIPsecPods does what an upgrade does to them, and waits until the worker's new monitor has taken over.
func (g *guestLab) replaceIPsecPods() {
	g.T.Helper()
	old := g.ipsecPods()
	h.Equal(g.T, "IPsec pods", len(old), len(cluster.Nodes))
	for _, pod := range old {
		h.Must(g.T, g.Client.Delete(g.T.Context(), &pod))
	}
	isOld := func(pod corev1.Pod) bool {
		return slices.ContainsFunc(old, func(was corev1.Pod) bool { return was.UID == pod.UID })
	}
	g.Await("new IPsec pods", time.Minute, func() bool {
		pods := g.ipsecPods()
		return len(pods) == len(old) && !slices.ContainsFunc(pods, isOld)
	})
	g.AwaitRest()
	g.onHost(cluster.Worker, "for try in {1..60}; do ovs-appctl -t ovs-monitor-ipsec tunnels/show | grep CONFIGURED && exit; sleep 2; done; exit 1")
}

// expectNoTunnels requires that the IPsec pods have cleared up after themselves.
func (g *guestLab) expectNoTunnels() {
	g.T.Helper()
	const leftovers = `ip xfrm state list nokeys; ip xfrm policy list | sed -n /6081/p; pgrep -a -f 'scripts/ovs-monitor-ipse[c]' || true
		find /etc/ipsec.d -name openshift.conf; find /var/lib/enabled-units -name openvswitch-ipsec; sed -n /ipsec/p /etc/sysconfig/openvswitch`
	for _, name := range cluster.Nodes {
		if left := g.onHost(name, leftovers); left != "" {
			g.T.Errorf("%s still has:\n%s", name, left)
		}
	}
}
