package safety_test

import (
	"maps"
	"net/netip"
	"slices"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/sandbox"
	"github.com/cnoctl/cnoctl/migrations"
)

// scenario is one thing that an administrator does, from a cluster at rest to the next.
type scenario struct {
	name    string
	cluster sandbox.Options
	// only names the one mode that has it.
	only mode
	// uninstalled makes the install part of it.
	uninstalled bool
	// everyAbsence follows a long absence from each write to the end, as -exhaustive does for all.
	everyAbsence bool
	// everySurvey follows to the end each crash that loses a survey of the nodes, as -exhaustive does for all.
	everySurvey bool
	play        func(*world)
	// ending is the last workflow's kind and phase.
	ending string
	// reboots are those of master-0, worker-0 and worker-1.
	reboots [3]int
	// applied is what is left applied.
	applied gist
}

func running(c command) func(*world) { return func(w *world) { w.cnoctl(c) } }

func each(reboots int) [3]int { return [3]int{reboots, reboots, reboots} }

func plain(mtu int) gist { return gist{PodMTU: mtu, IPsec: operv1.IPsecModeDisabled} }

var (
	encrypted = gist{PodMTU: 1354, IPsec: operv1.IPsecModeFull}
	roomy     = withOVN(1354, operv1.IPsecModeDisabled)
	dualStack = edit(control.AddFamily(netip.MustParsePrefix("fd01::/48"), 0, netip.MustParsePrefix("fd02::/112")))
	// twoUntouched is a round undone before worker-1 began it.
	twoUntouched = [3]int{2, 2, 0}
)

const migrationByHand = `{"migration":{"mtu":{"network":{"from":1400,"to":1300},"machine":{"to":1500}}}}`

func scenarios() []scenario { return slices.Concat(changes(), steering(), liveScenarios()) }

func changes() []scenario {
	sdn := sandbox.DefaultClusterConfig()
	sdn.NetworkType = "OpenShiftSDN"
	return []scenario{
		{name: "install", only: native, uninstalled: true, cluster: withOVN(1354, operv1.IPsecModeFull), play: (*world).rest,
			ending: "Install Succeeded", reboots: each(1), applied: encrypted},
		{name: "upgrade", only: native, play: upgrade, ending: "Upgrade Succeeded", applied: plain(1400)},
		{name: "update", play: running(edit(debugLogs)), ending: "Update Succeeded", applied: plain(1400)},
		{name: "mtu", play: running(migrateMTU(1300)), ending: "MTUMigration Succeeded", reboots: each(2), applied: plain(1300)},
		{name: "host mtu", play: running(change(jumboFrames("eth0"))), ending: "MTUMigration Succeeded", reboots: each(3), applied: plain(8900)},
		{name: "host mtu in fewest reboots", play: running(change(fewestReboots(jumboFrames("eth0")))),
			ending: "MTUMigration Succeeded", reboots: each(2), applied: plain(8900)},
		{name: "host mtu down", cluster: sandbox.Options{HostMTU: 9000}, play: running(change(control.Change{Edit: control.SetPodMTU(1400), Hosts: migrations.Uplink{Interface: "eth0", MTU: 1500}})),
			ending: "MTUMigration Succeeded", reboots: each(3), applied: plain(1400)},
		{name: "host mtu by dhcp", everySurvey: true, play: raiseByDHCP, ending: "MTUMigration Succeeded", reboots: each(2), applied: plain(8900)},
		{name: "ipsec enable", play: running(setIPsec(operv1.IPsecModeFull)), ending: "IPsecEnable Succeeded", reboots: each(3), applied: encrypted},
		{name: "ipsec disable", cluster: withOVN(1354, operv1.IPsecModeFull), play: running(setIPsec(operv1.IPsecModeDisabled)),
			ending: "IPsecDisable Succeeded", reboots: each(1), applied: plain(1354)},
		{name: "dual stack", play: running(dualStack), ending: "StackConversion Succeeded", reboots: each(1), applied: plain(1400)},
		{name: "expansion", play: running(edit(control.ExpandPool(netip.MustParsePrefix("10.128.0.0/13")))), ending: "NetworkExpansion Succeeded", applied: plain(1400)},
		{name: "subnets", play: running(edit(control.SetInternalSubnets([]netip.Prefix{netip.MustParsePrefix("100.70.0.0/16")}, nil, nil))),
			ending: "SubnetChange Succeeded", applied: plain(1400)},
		{name: "gateway mode", play: running(edit(control.SetGatewayMode(true))), ending: "GatewayModeChange Succeeded", applied: plain(1400)},
		{name: "network type", cluster: sandbox.Options{Version: "4.16.0", ClusterConfig: sdn}, play: leaveOpenShiftSDN,
			ending: "NetworkTypeMigration Succeeded", reboots: each(2), applied: plain(1400)},
		{name: "force-reset", everyAbsence: true, play: forceGenevePort, ending: "ForceReset Succeeded", applied: plain(1400)},
	}
}

func steering() []scenario {
	return []scenario{
		{name: "approve", only: native, play: afterBareEdit(approve), ending: "MTUMigration Succeeded", reboots: each(2), applied: plain(1300)},
		{name: "pause and resume", cluster: roomy, play: pauseHalfway, ending: "IPsecEnable Succeeded", reboots: each(1), applied: encrypted},
		{name: "abort pending", only: native, play: afterBareEdit(abort), ending: "MTUMigration Aborted", applied: plain(1400)},
		{name: "abort mtu", play: abortHalfway(running(migrateMTU(1300))), ending: "MTUMigration Aborted", reboots: twoUntouched, applied: plain(1400)},
		{name: "abort mtu by hand", play: abortHalfway(func(w *world) { w.editSpec(migrationByHand); w.rest() }),
			ending: "MTUMigration Aborted", reboots: twoUntouched, applied: plain(1400)},
		{name: "abort host mtu", play: abortPermanentHostMTU, ending: "MTUMigration Aborted", reboots: each(4), applied: plain(1400)},
		{name: "abort ipsec", cluster: roomy, play: abortHalfway(running(setIPsec(operv1.IPsecModeFull))),
			ending: "IPsecEnable Aborted", reboots: twoUntouched, applied: plain(1354)},
		{name: "abort dual stack", play: abortHalfway(running(dualStack)), ending: "StackConversion Aborted", reboots: twoUntouched, applied: plain(1400)},
	}
}

func debugLogs(spec *operv1.NetworkSpec, _ uint32) error {
	spec.LogLevel = operv1.Debug
	return nil
}

func upgrade(w *world) {
	w.release, w.runner.dead = "4.22.1", true
	w.rest()
}

func raiseByDHCP(w *world) {
	w.cnoctl(change(jumboFrames("")))
	w.SetDHCPMTU(9000)
	w.cnoctl(resumeAt(2))
}

func leaveOpenShiftSDN(w *world) {
	w.observer.outage = true
	w.cnoctl(edit(control.UseOVNKubernetes()))
	for _, node := range slices.Sorted(maps.Keys(w.Machines())) {
		w.Reboot(node)
	}
	w.rest()
}

func forceGenevePort(w *world) {
	w.editOVN(`{"genevePort":6082}`)
	w.rest()
	w.cnoctl(change(control.Change{Force: true}))
}

func afterBareEdit(c command) func(*world) {
	return func(w *world) {
		w.editOVN(`{"mtu":1300}`)
		w.rest()
		w.cnoctl(c)
	}
}

// halfway begins a round, and runs a command when the master is done, worker-0 is rebooting and worker-1 is untouched.
func (w *world) halfway(begin func(*world), c command) {
	w.HoldNode("worker-0", sandbox.StageRebooting)
	begin(w)
	w.cnoctl(c)
	w.ReleaseNode("worker-0")
	w.rest()
}

func abortHalfway(begin func(*world)) func(*world) {
	return func(w *world) { w.halfway(begin, abort) }
}

func pauseHalfway(w *world) {
	w.halfway(running(setIPsec(operv1.IPsecModeFull)), pause)
	w.expect(w.observer.reboots()["worker-1"] == 0, "pause: worker-1 has rebooted meanwhile")
	w.cnoctl(resume)
}

func abortPermanentHostMTU(w *world) {
	stepwise := jumboFrames("eth0")
	stepwise.PauseAfterStep = true
	w.cnoctl(change(stepwise))
	w.cnoctl(resumeAt(2))
	w.cnoctl(abort)
}
