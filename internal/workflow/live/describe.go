package live

import (
	"fmt"
	"strings"
	"time"

	"github.com/cnoctl/cnoctl/internal/checks/nodetask"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/phases"
)

const (
	// restartLimit is how long ovnkube-node may be away before a person is told.
	restartLimit = 10 * time.Minute
	// progressSteps bounds how often the restarts of one stage are saved, whatever the number of nodes.
	progressSteps = 32
	// longestFault keeps a node's own words from filling the record.
	longestFault = 300

	orAbort = "; or go back with: cnoctl abort"
)

// describe says what the barrier waits for. It is pure.
func (s *standing) describe(now time.Time, mayAbort bool) phases.Result {
	result := phases.Result{Message: "the pods on every node to take the change"}
	left := len(s.where(func(n *node) bool { return n.needsRestart(s.stage) || n.unproven(s.stage) }))
	if total := len(s.nodes); left > 0 {
		result.Message = fmt.Sprintf("%s to restart with %s on %d of %d nodes", names.OVNNode, s.stage.plugin, left, total)
		result.Progress = fmt.Sprint("restarted ", (total-left)*progressSteps/total)
	}
	for _, fault := range []func(time.Time) *machine.Mark{s.pluginUnchanged, s.pluginNotReady, s.silent, s.podsUnchanged} {
		if result.Blocked = fault(now); result.Blocked != nil {
			if mayAbort {
				result.Blocked.Next += orAbort
			}
			break
		}
	}
	return result
}

func (s *standing) pluginUnchanged(time.Time) *machine.Mark {
	stuck := s.where(func(n *node) bool {
		return n.restarted && n.plugin.ready && n.answered() && n.swept.strikes >= patience
	})
	if len(stuck) == 0 {
		return nil
	}
	return &machine.Mark{
		Cause: names.CausePluginUnchanged,
		Message: fmt.Sprintf("%s has restarted on %s, and shows %s instead of %s; no other is restarted meanwhile",
			names.OVNNode, counted(stuck), stuck[0].swept.plugin(), s.stage.plugin),
		Next: fmt.Sprintf("check ConfigMap %s, then run: oc -n %s delete pod %s", names.OVNConfig, names.OVNNamespace, stuck[0].plugin.name),
	}
}

func (s *standing) pluginNotReady(now time.Time) *machine.Mark {
	away := s.where(func(n *node) bool {
		return n.reachable && n.pluginAway(s.stage) && now.Sub(n.awaySince) > restartLimit
	})
	if len(away) == 0 {
		return nil
	}
	return &machine.Mark{
		Cause:   names.CausePluginNotReady,
		Message: fmt.Sprintf("%s has not been ready on %s for over %.0f minutes", names.OVNNode, counted(away), restartLimit.Minutes()),
		Next:    fmt.Sprintf("oc -n %s get pods -o wide --field-selector spec.nodeName=%s", names.OVNNamespace, away[0].name),
	}
}

func (s *standing) silent(now time.Time) *machine.Mark {
	silent := s.where(func(n *node) bool { return n.silence(now) != "" })
	if len(silent) == 0 {
		return nil
	}
	return &machine.Mark{
		Cause: names.CauseNoAnswer,
		Message: fmt.Sprintf("no answer from %s, so the change goes no further than this stage; on %s, %.*s",
			counted(silent), silent[0].name, longestFault, silent[0].silence(now)),
		Next: "bring the node back or, if it is gone for good, run: oc delete node " + silent[0].name,
	}
}

// silence says why a node has given no answer, once that is worth telling.
func (n *node) silence(now time.Time) string {
	switch {
	case !n.reachable:
		return nodetask.NotReady
	case n.unwatched != "" && now.Sub(n.unwatchedSince) > nodetask.DefaultNodeTimeout:
		return n.unwatched
	case n.swept != nil:
		return n.swept.silence
	}
	return ""
}

func (s *standing) podsUnchanged(time.Time) *machine.Mark {
	amiss := s.where(func(n *node) bool {
		return keepsChanging(n) || n.answered() && !n.podsRight() && n.swept.strikes >= patience
	})
	if len(amiss) == 0 {
		return nil
	}
	fault := "something keeps changing pods' links or routes back"
	if wrong := amiss[0].swept.Wrong; len(wrong) > 0 {
		fault = strings.Join(wrong, ", ")
	}
	return &machine.Mark{
		Cause:   names.CausePodsUnchanged,
		Message: fmt.Sprintf("not every pod on %s takes the change; on %s, %.*s", counted(amiss), amiss[0].name, longestFault, fault),
		Next:    "delete those pods, or drain node " + amiss[0].name,
	}
}

// agentUnavailable is the answer while the cluster runs none of the agent's pods.
func agentUnavailable(why error) phases.Result {
	return phases.Result{Message: "the pods that make the change to start", Blocked: &machine.Mark{
		Cause: names.CauseAgentUnavailable, Message: "the pods that make a live change cannot run: " + why.Error(),
		Next: "put that right; the workflow then goes on by itself",
	}}
}

func counted(nodes []*node) string {
	all := make([]string, len(nodes))
	for i, n := range nodes {
		all[i] = n.name
	}
	return names.Counted("node", all)
}
