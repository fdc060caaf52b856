package safety_test

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	"github.com/cnoctl/cnoctl/internal/sandbox/oracle"
	"github.com/cnoctl/cnoctl/internal/sandbox/sim"
)

// observer judges the cluster after every write, by the API's objects and by what the machines really booted.
type observer struct {
	*world
	// changes are those since the last look, each as before and after.
	changes [][2]client.Object
	// othersPause has the pools that an administrator has paused.
	othersPause map[string]bool
	// outage is set for the one procedure that takes the network down.
	outage bool
	// disturbed is set where things besides the workflow reboot nodes and restart pods.
	disturbed bool
	// othersRestartPods is set once someone else has made an edit that the stock operator rolls out at once.
	othersRestartPods bool
	// ownIPsec names a node whose host support is the administrator's, and so stays.
	ownIPsec string
	// live is nil unless the MTU is to change with no reboot.
	live *liveChecks

	watching      bool
	rebootsBefore map[string]int
	// appliedBefore is what the running workflow started from.
	appliedBefore gist
	// atStart is the records just before the present workflow began.
	atStart    records
	seen       records
	lastEnding string
	aborted    bool
	// atSuccess is how things stood when success, or that nothing was applied, was last reported, until the cluster comes to rest.
	atSuccess *standing
}

func (o *observer) begin() {
	o.watching, o.changes, o.story = true, nil, nil
	o.seen, o.rebootsBefore = readRecords(o.store), o.Reboots()
	o.atStart = o.seen
	o.lastEnding, o.appliedBefore = o.seen.current().Phase, gistOf(o.seen.applied)
}

// reboots counts each node's since the observer began.
func (o *observer) reboots() map[string]int {
	counts := o.Reboots()
	for node := range counts {
		counts[node] -= o.rebootsBefore[node]
	}
	return counts
}

// look judges what someone has just done.
func (o *observer) look(who string) {
	changes := o.changes
	if o.changes = nil; !o.watching || len(changes) == 0 {
		return
	}
	byRunner := who == "runner" || who == "rival"
	for _, change := range changes {
		before, after := change[0], change[1]
		if o.live != nil {
			o.checkLive(who, before, after)
		}
		if after == nil {
			after = before
		}
		switch now := after.(type) {
		case *corev1.ConfigMap:
			if now.Name == appliedName || now.Name == journalName {
				o.checkRecords(who, byRunner)
			}
		case *operv1.Network:
			if was, existed := before.(*operv1.Network); existed {
				o.checkOperatorConfig(who, byRunner, was, now)
			}
		case *configv1.Network:
			if was, existed := before.(*configv1.Network); existed && !reflect.DeepEqual(was.Status, now.Status) {
				o.checkPublished(who, now.Status)
			}
		case *mcfgv1.MachineConfigPool:
			if was, existed := before.(*mcfgv1.MachineConfigPool); existed && was.Spec.Paused != now.Spec.Paused {
				o.tell("%s: pool %s paused: %t", who, now.Name, now.Spec.Paused)
				o.expect(now.Spec.Paused || !o.othersPause[now.Name], "pause: %s has unpaused pool %s, which the administrator paused", who, now.Name)
			}
		case *corev1.Node:
			if was, existed := before.(*corev1.Node); existed && !sim.IsUp(was) && sim.IsUp(now) {
				m := o.Machines()[now.Name]
				o.tell("%s is up: pods %v, host %v, migrating %t, IPsec %t", now.Name, m.Pod, m.Host, m.Migrating, m.IPsec)
			}
		}
	}
	o.checkMachines()
}

func (o *observer) checkMachines() {
	// The simulator's own judge must see each write of a pass, and not only the last.
	if judge := o.loopOf(sim.HopObserver); judge.woken {
		judge.woken = false
		_, err := judge.Step(o.ctx)
		must(o.t, err)
		// That judge allows stock's way, in which pods stand in for hosts that lack support.
		for node, machine := range o.Machines() {
			o.expect(machine.IPsec || !encrypting(o.ovnNode()), "encryption: it is on while %s has no host support", node)
		}
	}
	// Beside stock, anyone's edit can restart ovnkube in a migration, and the workflow can only report that.
	violations := slices.DeleteFunc(o.Violations(), func(v string) bool { return o.othersRestartPods && strings.HasPrefix(v, "packet loss within ") })
	o.expect(len(violations) == 0 || o.outage, "invariant: %q", violations)
}

func (o *observer) ovnNode() *appsv1.DaemonSet {
	return find[appsv1.DaemonSet](o.store, ovnNamespace, "ovnkube-node")
}

func encrypting(ds *appsv1.DaemonSet) bool {
	return ds.Annotations["networkoperator.openshift.io/ipsec-enabled"] == "true"
}

func (o *observer) checkRecords(who string, byRunner bool) {
	before := o.seen
	o.seen = readRecords(o.store)
	was, now := before.current(), o.seen.current()
	if applied := gistOf(o.seen.applied); applied != gistOf(before.applied) && o.seen.applied.DefaultNetwork.Type != "" {
		o.tell("%s: applied %+v", who, applied)
		o.checkIntent(byRunner)
	}
	if now.Sequence > was.Sequence {
		o.atStart = before
	}
	order := slices.Compare(now.progress(), was.progress())
	o.expect(order >= 0, "order: %s has taken workflow %s back from %s to %s", who, was.ID, was.place(), now.place())
	if order > 0 || now.Blocked != was.Blocked || now.Paused != was.Paused {
		o.tell("%s: %s %s, aborting %t, at %s %s %s", who, now.Kind, now.ID, now.Abort != nil, now.place(), now.Blocked.Cause, now.Paused.Cause)
	}
	if order == 0 || now.running() {
		return
	}
	if now.Phase == "Rejected" {
		o.checkNothingApplied()
	}
	o.appliedBefore = gistOf(o.seen.applied)
	o.aborted = o.aborted || now.Phase == "Aborted"
	if o.lastEnding = now.Phase; now.Phase == "Succeeded" || now.Phase == "Aborted" {
		o.checkDone()
		o.atSuccess = new(o.standing())
	}
}

// checkNothingApplied is for a rejection. Where others edit the spec, only the fields that a workflow steers count.
func (o *observer) checkNothingApplied() {
	o.expect(o.seen.appliedUID == o.atStart.appliedUID, "rejected: yet applied-cluster was deleted")
	o.expect(gistOf(o.seen.applied) == o.appliedBefore, "rejected: yet %+v is applied", gistOf(o.seen.applied))
	if !o.disturbed {
		diff := cmp.Diff(o.atStart.applied, o.seen.applied)
		o.expect(diff == "", "rejected: yet the applied spec has changed:\n%s", diff)
		o.atSuccess = new(o.standing())
	}
}

func (o *observer) checkOperatorConfig(who string, byRunner bool, was, now *operv1.Network) {
	if written := gistOf(now.Spec); written != gistOf(was.Spec) {
		o.tell("%s: the spec says %+v", who, written)
		o.checkIntent(byRunner)
	}
	complete := func(config *operv1.Network) bool {
		return conditionOf(config, "WorkflowComplete").Status == operv1.ConditionTrue
	}
	o.expect(!complete(now) || complete(was) || o.lastEnding == "Succeeded", "early success: WorkflowComplete is True, and no success is on record")
}

// checkPublished requires that a node which reboots for this status would read the same MTUs.
func (o *observer) checkPublished(who string, status configv1.NetworkStatus) {
	if status.NetworkType != "OVNKubernetes" {
		return
	}
	want := sandbox.MTU{Accepts: status.ClusterNetworkMTU}
	if status.Migration != nil && status.Migration.MTU != nil {
		from, to := int(*status.Migration.MTU.Network.From), int(*status.Migration.MTU.Network.To)
		want = sandbox.MTU{Accepts: max(from, to), Sends: min(from, to)}
	}
	read := func(key string) int {
		text := find[corev1.ConfigMap](o.store, ovnNamespace, "ovnkube-config").Data["ovnkube.conf"]
		return oracle.INIInt(text, func(section string) bool { return section == "default" }, key)
	}
	have := sandbox.MTU{Accepts: read("mtu"), Sends: read("routable-mtu")}
	o.expect(have == want, "published: %s has published %+v while ovnkube-config says %+v", who, want, have)
}

// checkIntent is for a write that the machines will act on. An abort may overtake one that was on record.
func (o *observer) checkIntent(byRunner bool) {
	w := o.seen.current()
	o.expect(!byRunner || w.Approved && w.Phase == "Rendering" || w.Abort != nil, "intent: the runner acted while the record said %s", w.place())
}

// checkDone requires that every machine runs the applied spec.
func (o *observer) checkDone() {
	want := gistOf(o.seen.applied)
	if o.live != nil {
		o.checkNoPodIsLeft()
	}
	machines := o.Machines()
	for _, node := range slices.Sorted(maps.Keys(machines)) {
		m := machines[node]
		mtu := want.Migration != "" || want.PodMTU == 0 || m.Pod == sandbox.MTU{Accepts: want.PodMTU, Sends: want.PodMTU}
		// A node that booted out of turn has read the migration, and no abort reboots it. It can talk to the others.
		mtu = mtu || o.disturbed && o.aborted && m.Pod.Sends <= want.PodMTU && want.PodMTU <= m.Pod.Accepts
		hostSupport := want.IPsec != operv1.IPsecModeDisabled || node == o.ownIPsec
		awaitsRelease := o.live != nil && slices.Contains(o.live.joinedMigrating, node)
		o.expect(mtu && (m.Migrating == (want.Migration != "") || awaitsRelease) && m.IPsec == hostSupport,
			"early success: %+v is applied, and %s runs %+v", want, node, m)
	}
	o.expect(encrypting(o.ovnNode()) == (want.IPsec == operv1.IPsecModeFull), "early success: IPsec is %s, and ovnkube-node does not agree", want.IPsec)
}

// standing is what may not change once success has been reported.
type standing struct {
	Applied  gist
	Machines map[string]sandbox.Machine
	Reboots  map[string]int
	Pods     appsv1.DaemonSetStatus
}

func (o *observer) standing() standing {
	return standing{Applied: gistOf(o.seen.applied), Machines: o.Machines(), Reboots: o.Reboots(), Pods: o.ovnNode().Status}
}

// atRest makes the checks that hold once nothing more will happen.
func (o *observer) atRest() {
	w := o.seen.current()
	if !o.watching {
		return
	}
	if o.atSuccess != nil && !o.disturbed && !w.running() {
		diff := cmp.Diff(*o.atSuccess, o.standing())
		o.expect(diff == "", "early success: this happened afterwards:\n%s", diff)
	}
	o.atSuccess = nil
	if o.live != nil {
		o.checkLiveAtRest(w)
	}
	for _, pool := range o.pools() {
		held := pool.Annotations[pausedBy] != "" || pool.Spec.Paused && !o.othersPause[pool.Name]
		o.expect(!held || w.running(), "pause: pool %s is left paused", pool.Name)
		o.expect(pool.Spec.Paused || w.Paused.Cause == "" || w.Plan.RebootsPerNode == 0, "pause: the workflow is paused, and pool %s is not", pool.Name)
	}
}
