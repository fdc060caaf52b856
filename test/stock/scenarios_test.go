package stock_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
)

// A scenario runs against the model and against the real operator. It starts
// from any steady cluster with IPsec off, and leaves one.
type scenario struct {
	name string
	run  func(world)
}

func scenarios() []scenario {
	return []scenario{
		{"migrate-mtu", lowerMTU},
		{"ipsec", switchIPsecOnAndOff},
		{"gateway", routeViaHost},
		{"abort", abortHalfway},
		{"force-reset", forceGenevePort},
		{"bare-abort", abortByHand},
	}
}

func runScenarios(t *testing.T, w world) { chain(t, w, scenarios()) }

// chain runs scenarios on one cluster, because a real install takes a minute.
func chain(t *testing.T, w world, scenarios []scenario) {
	for _, s := range scenarios {
		steady := true
		t.Run(s.name, func(t *testing.T) {
			w.ReportTo(t)
			steady = false
			s.run(world{World: w.World, t: t, idle: w.idle})
			steady = true
		})
		if !steady {
			return
		}
	}
}

func TestTheStockModel(t *testing.T) { runScenarios(t, onModel(t, sandbox.Options{Workers: 2})) }

func lowerMTU(w world) {
	from, to := w.podMTU(), w.podMTU()-46
	writes, expectReboots, earlier, templates := w.RecordWrites(), w.CountReboots(), len(w.Boots()), w.PodTemplates()

	w.Cnoctl(migrate(to)...).Expect(exitDone, "2 reboots per node", "Succeeded")

	expectReboots(2)
	w.ExpectPodMTU(to)
	h.Equal(w.t, "patches", w.specPatches(writes()), []string{startPatch(from, to), finishPatch(to)})
	h.Equal(w.t, "pod templates", w.PodTemplates(), templates)
	boots, nodes := w.Boots()[earlier:], len(w.Machines())
	if len(boots) != 2*nodes {
		w.t.Fatalf("reboots: %+v", boots)
	}
	for _, boot := range boots[:nodes] {
		h.Equal(w.t, boot.Node+" after the first round", boot.Pod, sandbox.MTU{Accepts: from, Sends: to})
		h.Equal(w.t, boot.Node+" was back before the second round", boot.Finish < boots[nodes].Start, true)
	}
	w.CnoctlReadOnly(migrate(to)...).Expect(exitDone, "Nothing to do")
}

func switchIPsecOnAndOff(w world) {
	if !w.ReleaseAtLeast("4.15") {
		w.CnoctlReadOnly("ipsec", "enable", "--yes").Expect(exitRefused, "4.15")
		return
	}
	makeRoomForIPsec(w)
	start := time.Now()
	enableIPsec(w)
	enabled := time.Now()
	disableIPsec(w)
	w.t.Logf("on in %.0f s, off in %.0f s", enabled.Sub(start).Seconds(), time.Since(enabled).Seconds())
}

func makeRoomForIPsec(w world) {
	if w.podMTU() > roomyMTU {
		lowerMTU(w)
	}
}

// whenPatched runs a check at the instant that we have patched an IPsec mode in.
func (w world) whenPatched(mode string, check func()) {
	w.AfterWrite(func(write h.Write) {
		if write.To(operatorConfigPath) && write.Has(`"mode":"`+mode+`"`) {
			check()
		}
	})
}

func (w world) hostsWithIPsec() (count int) {
	for _, machine := range w.Machines() {
		if machine.IPsec {
			count++
		}
	}
	return count
}

// ipsec is all that stock makes of an IPsec mode.
type ipsec struct {
	Encrypting, HostDaemon, PodDaemon, MachineConfigs bool
	Hosts                                             int
}

func (w world) ipsec() ipsec {
	return ipsec{
		Encrypting: w.Encrypting(), HostDaemon: w.hasDaemonSet("ovn-ipsec-host"), PodDaemon: w.hasDaemonSet("ovn-ipsec-containerized"),
		MachineConfigs: h.Find[mcfgv1.MachineConfig](w.World, "", "80-ipsec-worker-extensions") != nil, Hosts: w.hostsWithIPsec(),
	}
}

func (w world) ipsecOn() ipsec {
	return ipsec{Encrypting: true, HostDaemon: true, MachineConfigs: true, Hosts: len(w.Machines())}
}

func enableIPsec(w world) {
	writes, expectReboots := w.RecordWrites(), w.CountReboots()
	w.whenPatched("Full", func() { h.Equal(w.t, "hosts ready for encryption", w.hostsWithIPsec(), len(w.Machines())) })
	defer w.AfterWrite(nil)

	w.Cnoctl("ipsec", "enable", "--yes").Expect(exitDone, "1 reboot per node", "Succeeded")

	expectReboots(1)
	h.Equal(w.t, "IPsec", w.ipsec(), w.ipsecOn())
	h.Equal(w.t, "patches", w.specPatches(writes()), []string{ipsecPatch("External"), ipsecPatch("Full")})
}

func disableIPsec(w world) {
	writes, expectReboots, mtu := w.RecordWrites(), w.CountReboots(), w.podMTU()
	w.whenPatched("Disabled", func() {
		h.Equal(w.t, "still encrypting, or running a daemon", w.Encrypting() || w.hasDaemonSet("ovn-ipsec-host"), false)
		h.Equal(w.t, "hosts with IPsec until now", w.hostsWithIPsec(), len(w.Machines()))
	})
	defer w.AfterWrite(nil)

	w.Cnoctl("ipsec", "disable", "--yes").Expect(exitDone, "1 reboot per node", "Succeeded")

	expectReboots(1)
	w.ExpectPodMTU(mtu)
	h.Equal(w.t, "IPsec", w.ipsec(), ipsec{})
	h.Equal(w.t, "patches", w.specPatches(writes()), []string{ipsecPatch("External"), ipsecPatch("Disabled")})
}

func routeViaHost(w world) {
	expectReboots, generation := w.CountReboots(), w.OVNNode().Generation
	w.Cnoctl("migrate", "gateway", "--to", "local", "--yes").Expect(exitDone, "Succeeded")
	expectReboots(0)
	h.Contains(w.t, w.OVNConfig(), "mode=local")
	node := w.OVNNode()
	h.Equal(w.t, "ovnkube-node has a new template", node.Generation > generation, true)
	h.Equal(w.t, "the generation that ovnkube-node runs", node.Status.ObservedGeneration, node.Generation)
	h.Equal(w.t, "updated pods", node.Status.UpdatedNumberScheduled, node.Status.DesiredNumberScheduled)
	h.Equal(w.t, "IPsec", w.ipsec(), ipsec{})
}

// abortHalfway takes back a migration in its first round, which must spare the node that has not begun.
func abortHalfway(w world) {
	mtu, reboots := w.podMTU(), w.Reboots()
	rebooting, _ := w.Halfway(func() { w.Cnoctl(migrate(mtu-50, "--wait=false")...).Expect(exitDone) })
	abort := w.StartCnoctl("abort", "--yes")
	w.Eventually("the workers' pool is paused", func() bool { return abort.Ended() || w.Pool("worker").Spec.Paused })
	w.ReleaseNode(rebooting)
	abort.Wait().Expect(exitDone, "Aborted")
	w.ExpectPodMTU(mtu)
	reboots["master-0"] += 2
	reboots[rebooting] += 2
	h.Equal(w.t, "reboots", w.Reboots(), reboots)
	h.Equal(w.t, "a pool is paused", w.Pool("master").Spec.Paused || w.Pool("worker").Spec.Paused, false)
	h.Equal(w.t, "Degraded", w.Condition("Degraded").Status, "False")
}

// abortByHand takes back a migration that has reached the masters alone, with no cnoctl.
func abortByHand(w world) {
	mtu, before := w.podMTU(), w.Reboots()
	targets := func() []string {
		return []string{w.Pool("master").Spec.Configuration.Name, w.Pool("worker").Spec.Configuration.Name}
	}
	original := targets()
	w.PausePool("worker", true)
	w.PatchOperatorConfig(startPatch(mtu, mtu-50))
	w.Eventually("the masters are migrating", func() bool {
		return w.Machines()["master-0"].Migrating && w.PoolUpdated("master") && targets()[1] != original[1]
	})
	w.PausePool("master", true)

	w.PatchOperatorConfig(startPatch(mtu, mtu))
	w.Eventually("stock accepts a migration to the old MTU", func() bool {
		return int(*w.Applied().DefaultNetwork.OVNKubernetesConfig.MTU) == mtu
	})
	w.PatchOperatorConfig(finishPatch(mtu))
	w.Eventually("the pools' targets are the old ones", func() bool {
		return w.Applied().Migration == nil && w.ClusterConfig().Status.Migration == nil && slices.Equal(targets(), original)
	})
	w.PausePool("master", false)
	w.PausePool("worker", false)
	w.Eventually("the masters are back", func() bool {
		return !w.Machines()["master-0"].Migrating && w.PoolUpdated("master") && w.PoolUpdated("worker")
	})

	w.ExpectPodMTU(mtu)
	h.Equal(w.t, "Degraded", w.Condition("Degraded").Status, "False")
	before["master-0"] += 2
	h.Equal(w.t, "reboots", w.Reboots(), before)
}

func forceGenevePort(w world) {
	port := *w.Applied().DefaultNetwork.OVNKubernetesConfig.GenevePort + 1
	mtu, record, expectReboots := w.podMTU(), w.AppliedConfigMap().UID, w.CountReboots()
	w.PatchOVN(`{"genevePort":` + w.JSON(port) + `}`)
	const refusal = "cannot change ovn-kubernetes genevePort"
	w.Eventually("stock refuses", func() bool { return strings.Contains(w.Condition("Degraded").Message, refusal) })
	w.CnoctlReadOnly("status").Expect(exitDone, refusal)

	w.Cnoctl("force-reset", "--yes").Expect(exitDone, "genevePort", "Succeeded")

	expectReboots(0)
	w.ExpectPodMTU(mtu)
	h.Equal(w.t, "applied-cluster is a new one", w.AppliedConfigMap().UID != record, true)
	h.Equal(w.t, "the port in the kept copy", *w.Journal()[0].Plan.From.DefaultNetwork.OVNKubernetesConfig.GenevePort, port-1)
	h.Contains(w.t, w.OVNConfig(), w.JSON(port))
	node := w.OVNNode()
	h.Equal(w.t, "ovnkube-node has rolled", node.Status.ObservedGeneration == node.Generation && node.Status.NumberUnavailable == 0, true)
	h.Equal(w.t, "Degraded", w.Condition("Degraded").Status, "False")
}
