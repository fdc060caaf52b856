package safety_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/sandbox"
	"github.com/cnoctl/cnoctl/internal/sandbox/oracle"
)

// blunder is a schedule whose administrator has not looked at the hosts, and says yes to everything.
type blunder struct {
	schedule
	hosts map[string]sandbox.Host
	// recorded is what ConfigMap mtu says of hosts that all have 1500.
	recorded int
	// dhcp, unless 0, is what the DHCP server is set to when the workflow asks for that.
	dhcp       int
	ipsecFault sandbox.IPsecFault
	// waives is the proof that is skipped by name once the workflow is blocked on one.
	waives string
}

func (b blunder) GoString() string {
	return fmt.Sprintf("hosts %+v, recorded as %d, DHCP set to %d, IPsec fault %q, waiving %q\n\t%#v",
		b.hosts, b.recorded, b.dhcp, b.ipsecFault, b.waives, b.schedule)
}

func drawHost(t *rapid.T) sandbox.Host {
	return oneOf(t, sandbox.Host{}, sandbox.Host{}, sandbox.Host{}, sandbox.Host{}, sandbox.Host{}, sandbox.Host{},
		sandbox.Host{Uplink: "ens3"}, sandbox.Host{Uplink: "bond0"}, sandbox.Host{Uplink: "bond0.100"}, sandbox.Host{Uplink: "eth0.7"},
		sandbox.Host{Setup: sandbox.ByProfile}, sandbox.Host{Setup: sandbox.ByNMState}, sandbox.Host{LongLease: true},
		sandbox.Host{MaxMTU: 4000}, sandbox.Host{SwitchMTU: 1500}, sandbox.Host{SwitchMTU: 8996},
		sandbox.Host{Uplink: "bond0", ProfileMTU: map[string]int{"eno2": 1500}})
}

func drawCarelessGoal(t *rapid.T) goal {
	device := oneOf(t, "eth0", "eth0", "eth0", "bond0", "bond0.100", "bnod0", "br-ex", "lo")
	encrypt := control.SetIPsec(operv1.IPsecModeFull, false)
	changes := map[string]control.Change{
		"raise the pods alone":                   {Edit: control.SetPodMTU(8900)},
		"raise the pods on a stated figure":      {Edit: control.SetPodMTU(8900), HostMTU: 9000},
		"raise the hosts by DHCP":                jumboFrames(""),
		"raise the hosts by DHCP, step by step":  {Edit: control.SetPodMTU(8900), Hosts: jumboFrames("").Hosts, PauseAfterStep: true},
		"raise " + device:                        jumboFrames(device),
		"raise " + device + " in fewest reboots": fewestReboots(jumboFrames(device)),
		"enable IPsec":                           {Edit: encrypt},
		"enable IPsec on a stated figure":        {Edit: encrypt, HostMTU: 9000},
	}
	name := oneOf(t, slices.Sorted(maps.Keys(changes))...)
	return goal{name: name, command: change(changes[name]), raisesHosts: true}
}

func carelessness() []disturbance {
	kinds := slices.DeleteFunc(disturbances(), func(d disturbance) bool {
		// A second change would be judged by the first one's figures.
		return d.unsafeForHosts || d.name == "cnoctl migrate mtu"
	})
	kinds = slices.CompactFunc(kinds, func(a, b disturbance) bool { return a.name == b.name })
	for range 3 {
		kinds = append(kinds,
			disturbance{name: "an untrue confirmation", begin: func(s *storm, e *event) func() { return typing(s.confirmation())(s, e) }},
			disturbance{name: "records are deleted", begin: deleteRecords})
	}
	return append(kinds, disturbance{name: "the runner is frozen past its Lease", begin: runnerFreezes, midRequest: true})
}

func (s *storm) confirmation() command { return resumeAt(readRecords(s.store).current().Step) }

// deleteRecords ends the observer's watch, whose idea of order rests on them.
func deleteRecords(s *storm, e *event) func() {
	s.observer.watching = false
	for _, name := range picked(e, [][]string{{appliedName}, {journalName}, {appliedName, journalName}}) {
		s.tell("  %s", name)
		record := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: operatorNamespace, Name: name}}
		must(s.t, client.IgnoreNotFound(s.Client.Delete(s.ctx, record)))
	}
	return nil
}

func drawBlunder(t *rapid.T) blunder {
	return blunder{
		schedule: schedule{
			goal: drawCarelessGoal(t), masters: 1, workers: 2, maxUnavailable: oneOf(t, 1, 2), events: drawEvents(t, carelessness(), 3),
		},
		hosts:      map[string]sandbox.Host{oneOf(t, "", "", "master", "worker", "worker-1"): drawHost(t)},
		recorded:   oneOf(t, 1500, 1500, 1500, 9000),
		dhcp:       oneOf(t, 0, 9000, 9000, 8000),
		ipsecFault: oneOf(t, sandbox.IPsecSound, sandbox.IPsecSound, sandbox.IPsecDown, sandbox.IPsecBlocked, sandbox.IPsecClear),
		waives:     oneOf(t, "", "", "", "", "lasting-mtu", "paths", "ipsec"),
	}
}

func TestACarelessAdministratorNeverGetsAFalseSuccess(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		endings := map[string]int{}
		rapid.Check(t, func(t *rapid.T) { endings[playBlunder(t, m, rapid.Custom(drawBlunder).Draw(t, "blunder"))]++ })
		t.Logf("endings: %v", endings)
	})
}

func TestLosingEveryRecordLiftsNoFailedProof(t *testing.T) {
	t.Parallel()
	w := installed(t, native, roomy)
	must(t, w.SetIPsecFault("worker-0", sandbox.IPsecDown))
	w.cnoctl(setIPsec(operv1.IPsecModeFull))
	w.lose(appliedName, journalName)
	w.expectBlockedBy("worker-0")
	must(t, w.SetIPsecFault("worker-0", sandbox.IPsecSound))
	w.letPass(time.Hour)
	w.rest()
	w.expect(readRecords(w.store).current().Phase == "Succeeded", "the proof still blocks")
}

func TestAnInheritedRiseIsProvenWhateverTheRecordedHostMTU(t *testing.T) {
	t.Parallel()
	w := installed(t, native, sandbox.Options{})
	w.patch(find[corev1.ConfigMap](w.store, operatorNamespace, "mtu"), `{"data":{"mtu":"9000"}}`)
	w.cnoctl(change(fewestReboots(jumboFrames("bnod0"))))
	w.lose(appliedName)
	w.expectProofs("2 Validating: lasting-mtu=Failed paths=Passed")
}

// The command makes no survey here, as when only the operator may run pods.
func TestTheProofOfTheHostsRejectsABridgeThatTheMigrationCannotChange(t *testing.T) {
	t.Parallel()
	w := installed(t, besideStock, sandbox.Options{Hosts: map[string]sandbox.Host{"worker-1": {Setup: sandbox.ByNMState}}})
	w.cnoctl(change(jumboFrames("")))
	w.expectProofs("1 Rejected: hosts=Failed")
	w.expectNoReboots()
}

// inquest judges a blunder by the hidden truth alone, and so goes on when the records are lost.
type inquest struct {
	*storm
	blunder blunder
	// waived is the proof that has been skipped, if any.
	waived string
	// judged is the last workflow whose success was looked into.
	judged string
}

// playBlunder returns how it ended.
func playBlunder(t failer, m mode, b blunder) string {
	b.goal.cluster.Hosts = b.hosts
	q := &inquest{storm: calm(t, m, b.schedule), blunder: b}
	q.patch(find[corev1.ConfigMap](q.store, operatorNamespace, "mtu"), fmt.Sprintf(`{"data":{"mtu":"%d"}}`, b.recorded))
	must(t, q.SetIPsecFault("worker-0", b.ipsecFault))
	q.observer.outage, q.judged = true, readRecords(q.store).current().ID
	q.store.Changed = q.changed
	if err := q.begin(); err != nil {
		q.expect(len(q.Boots()) == 0 && !readRecords(q.store).current().running(), "refused, and yet begun: %v", err)
		return "refused"
	}
	q.rage()
	ending := q.muddleOn()
	q.expect(!strings.HasPrefix(ending, "stuck") || q.waived != "", "progress: %s", ending)
	q.expect(len(q.Violations()) == 0 || q.waived != "" || b.dhcp != 0, "invariant: %q", q.Violations())
	return ending
}

// muddleOn says yes to whatever is asked, and aborts what stays blocked.
func (q *inquest) muddleOn() string {
	q.tell("* the faults have stopped")
	q.away = false
	for range 8 {
		at := q.awaitPerson()
		var answer command
		switch {
		case !at.running() && gistOf(readRecords(q.store).applied) == plain(1400):
			return "ended unchanged"
		case at.ID == "":
			return "no record left"
		case !at.running():
			return at.Phase
		case !at.Approved:
			answer = approve
		case at.Blocked.Cause == "AwaitingConfirmation" && q.blunder.dhcp != 0:
			q.SetDHCPMTU(q.blunder.dhcp)
			answer = q.confirmation()
		case at.Blocked.Cause == "PoolPaused":
			answer = releaseOrphans
		case at.Blocked.Cause != "ProofFailed":
			answer = q.confirmation()
		case q.blunder.waives != q.waived:
			q.waived, answer = q.blunder.waives, skipping(q.blunder.waives)
		case q.try(abort) != nil:
			return "blocked by a proof"
		default:
			continue
		}
		typing(answer)(q.storm, nil)
	}
	return "stuck on " + readRecords(q.store).current().Blocked.Cause
}

// awaitPerson runs until the cluster rests or a proof has failed, which is tried again for ever.
func (q *inquest) awaitPerson() workflow {
	q.wake()
	for ticks := 0; q.tick(); ticks++ {
		q.expect(ticks < mostTicks, "the cluster never comes to rest")
		if q.observer.seen.current().Blocked.Cause == "ProofFailed" && q.probes() == 0 {
			break
		}
	}
	return readRecords(q.store).current()
}

func (q *inquest) changed(before, after client.Object) {
	q.world.changed(before, after)
	config, isConfigMap := after.(*corev1.ConfigMap)
	switch {
	case !isConfigMap:
	case config.Name == "ovnkube-config":
		q.checkNoReturn(config.Data["ovnkube.conf"])
	case config.Name == appliedName || config.Name == journalName:
		stored := readRecords(q.store)
		if !q.observer.watching {
			q.observer.seen = stored
			q.tell("%s %s at %s %s", stored.current().Kind, stored.current().ID, stored.current().place(), stored.current().Blocked.Cause)
		}
		q.checkSuccess(stored)
	}
}

// checkNoReturn requires sound hosts once nodes are told to send larger packets than they did.
func (q *inquest) checkNoReturn(conf string) {
	read := func(key string) int {
		return oracle.INIInt(conf, func(section string) bool { return section == "default" }, key)
	}
	const overhead = 100
	needed := read("mtu") + overhead
	if read("routable-mtu") != 0 {
		return
	}
	for node, truth := range q.Truths() {
		// A merged round brings the hosts' files with it.
		lasts := max(truth.Lasting, q.lastingOnceWritten(node))
		q.expect(lasts >= needed || q.waived == "lasting-mtu", "no return: %s will boot with MTU %d, and needs %d", node, lasts, needed)
		q.expect(truth.PortMTU >= needed || q.waived == "paths", "no return: the port of %s carries %d of %d", node, truth.PortMTU, needed)
	}
}

// lastingOnceWritten is 0 unless the change is a merged one, for which the product's own file is tried on the host.
func (q *inquest) lastingOnceWritten(node string) int {
	device, merged := strings.CutSuffix(strings.TrimPrefix(q.goal.name, "raise "), " in fewest reboots")
	if !merged {
		return 0
	}
	file := jumboFrames(device).Hosts.File()
	return q.LastingWith(node, map[string]string{file.Path: file.Contents})
}

// checkSuccess is for a workflow that succeeds with the change applied.
func (q *inquest) checkSuccess(stored records) {
	last, applied := stored.current(), gistOf(stored.applied)
	if last.Phase != "Succeeded" || last.ID == q.judged || applied == plain(1400) || applied.PodMTU == 0 || applied.Migration != "" {
		return
	}
	q.judged = last.ID
	q.expect(len(q.Violations()) == 0, "false success: %s %s, after %q", last.Kind, last.ID, q.Violations())
	unencrypted := applied.IPsec == operv1.IPsecModeFull && q.blunder.ipsecFault != sandbox.IPsecSound
	q.expect(!unencrypted || q.waived == "ipsec", "false success: %s %s, with IPsec %s on worker-0", last.Kind, last.ID, q.blunder.ipsecFault)
}
