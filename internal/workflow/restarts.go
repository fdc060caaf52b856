package workflow

import (
	"context"
	"fmt"
	"slices"
	"time"

	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/utils/ptr"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/phases"
)

// reportRestarts adds to a wait the nodes whose pods may differ in their interface's MTU. ovnkube reads its config
// when it starts, and caps no pod's route to its own subnet, so such neighbours lose each other's large packets.
func (n *Network) reportRestarts(ctx context.Context, w *store.Workflow, result phases.Result) phases.Result {
	since, changed := linkMTUChangedAt(w)
	// A live change makes such restarts itself, with every route capped.
	if !changed || w.Plan.Live() || result.Done || result.Failed {
		return result
	}
	nodes := n.cluster.RestartedWithoutReboot(ctx, since)
	if len(nodes) == 0 {
		return result
	}
	mark := machine.Mark{
		Cause: names.CausePluginRestarted,
		Message: fmt.Sprintf("%s restarted on %s with no reboot, so new pods there may have another MTU than old ones, "+
			"and lose large packets to and from them. That ends when the node reboots, as it will in this step", names.OVNNode, names.Counted("node", nodes)),
		Next: "to end the loss sooner, delete the pods on " + nodes[0] + " that are older than the restart",
	}
	// Another cause keeps its place: the commands that steer a workflow go by it.
	if other := result.Blocked; other != nil {
		mark.Cause, mark.Message, mark.Next = other.Cause, other.Message+"; also, "+mark.Message, other.Next
	}
	result.Blocked = &mark
	return result
}

// linkMTUChangedAt returns when the workflow last began to give new pods' interfaces another MTU.
func linkMTUChangedAt(w *store.Workflow) (at time.Time, changed bool) {
	step := w.Step
	for step > 0 && !changesLinkMTU(w.Plan.SpecAfter(step-1), w.Plan.SpecAfter(step)) {
		step--
	}
	first := slices.IndexFunc(w.Timings, func(t machine.Timing) bool {
		return t.Step == step && t.Phase == machine.Rendering && t.Back == w.Aborting()
	})
	if first < 0 {
		return at, false
	}
	at = w.PhaseSince
	for _, timing := range w.Timings[first:] {
		at = at.Add(-time.Duration(timing.Seconds * float64(time.Second)))
	}
	return at, true
}

// changesLinkMTU holds for the first step of a rise, and the last of a fall.
func changesLinkMTU(before, after *operv1.NetworkSpec) bool {
	migrates := config.MTUMigration(before) != nil || config.MTUMigration(after) != nil
	return migrates && before != nil && linkMTU(before) != linkMTU(after)
}

func linkMTU(spec *operv1.NetworkSpec) uint32 {
	if m := config.MTUMigration(spec); m != nil && m.Network != nil {
		return max(ptr.Deref(m.Network.From, 0), ptr.Deref(m.Network.To, 0))
	}
	return config.PodMTU(spec)
}
