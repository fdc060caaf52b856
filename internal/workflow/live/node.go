package live

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/cnoctl/cnoctl/internal/checks/podagent"
)

const (
	// patience is how many sweeps in a row may find something amiss before a person is told.
	// One or two do whenever a pod is made or torn down just then.
	patience = 3
	// From then on the node is swept again after firstRetry, and the wait doubles up to slowestRetry.
	firstRetry, slowestRetry = 5 * time.Second, time.Minute
)

// node is all that a runner knows of one Linux node, in one stage.
type node struct {
	name string
	// boot changes when the node reboots or is replaced.
	boot string
	// reachable is set if its kubelet can be expected to start a pod.
	reachable bool
	// unwatched says why its watcher does not run, if the stage needs one.
	unwatched      string
	unwatchedSince time.Time
	// untold is set from the start of a watcher until a sweep has given it the stage.
	untold bool

	plugin pluginPod
	// awaySince is when its ovnkube-node was first found unavailable.
	awaySince time.Time
	// restarted is set from when this runner deletes its ovnkube-node until a sweep shows the right figures.
	restarted bool

	// swept is the last sweep that still speaks for it; nil if none does.
	swept *sweep
	// changes counts the events that have outdated a sweep, so that one which was under way is not believed.
	changes int
}

// pluginPod is a node's ovnkube-node. The zero value is none, or one that is being deleted.
type pluginPod struct {
	name  string
	uid   types.UID
	ready bool
	// ofThisStage is set if it was made after the stage began.
	ofThisStage bool
}

// sweep is one node's answer.
type sweep struct {
	podagent.Report
	// silence says why there is none.
	silence string
	at      time.Time
	// strikes counts the sweeps in a row, up to this one, that found something amiss.
	strikes int
}

func (s sweep) plugin() figures {
	if s.RoutableMTU == s.PluginMTU && !s.RoutableAtMTU {
		return figures{mtu: s.PluginMTU}
	}
	return figures{s.PluginMTU, s.RoutableMTU}
}

// outdate forgets the node's sweep.
func (n *node) outdate() {
	n.swept = nil
	n.changes++
}

// note keeps a node's answer.
func (n *node) note(s stage, answer sweep) {
	earlier := n.swept
	n.swept = &answer
	n.untold = n.untold && answer.silence != ""
	n.restarted = n.restarted && !n.pluginRight(s)
	if !n.sweptClean(s) {
		answer.strikes = 1
		if earlier != nil {
			answer.strikes += earlier.strikes
		}
	}
}

func (n *node) sweepable() bool { return n.reachable && n.unwatched == "" }

func (n *node) answered() bool { return n.swept != nil && n.swept.silence == "" }

// podsRight reports whether the last sweep left every pod in the stage's state.
func (n *node) podsRight() bool { return n.answered() && len(n.swept.Wrong) == 0 }

func (n *node) pluginRight(s stage) bool {
	return !s.restarts() || n.answered() && n.swept.plugin() == s.plugin
}

// sweptClean reports whether the last sweep found nothing to change.
func (n *node) sweptClean(s stage) bool {
	return n.podsRight() && n.swept.Changed == 0 && n.pluginRight(s)
}

func (n *node) pluginAway(s stage) bool { return s.restarts() && (!n.reachable || !n.plugin.ready) }

// passes reports whether the node lets the barrier be passed.
func (n *node) passes(s stage) bool { return n.sweepable() && n.sweptClean(s) && !n.pluginAway(s) }

// restarting goes by the pod too, since the runner that deleted the last one may have been another.
func (n *node) restarting(s stage) bool {
	replaced := n.restarted || n.plugin.uid == "" || n.plugin.ofThisStage
	return n.reachable && n.pluginAway(s) && replaced
}

// unproven reports whether the node belongs to a batch that has yet to be shown ready, and with the right figures.
func (n *node) unproven(s stage) bool {
	return n.restarting(s) || n.reachable && n.restarted
}

// needsRestart is false of a plugin that is not ready and shows no figures: it is starting, as after a reboot.
func (n *node) needsRestart(s stage) bool {
	if !n.sweepable() || !n.podsRight() || n.pluginRight(s) || n.restarted || n.restarting(s) {
		return false
	}
	return n.plugin.ready || n.swept.plugin() != figures{}
}

// sweepDue reports whether a node that has failed its last sweep may have another.
func (n *node) sweepDue(now time.Time) bool {
	if n.swept == nil || n.swept.strikes < patience {
		return true
	}
	const mostDoublings = 8
	wait := min(firstRetry<<min(n.swept.strikes-patience, mostDoublings), slowestRetry)
	return now.Sub(n.swept.at) >= wait
}
