package migrations

import (
	"fmt"
	"slices"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
)

// A live change does to running pods what the two rounds of reboots would do. Every route is first capped at the
// smaller MTU, so that no pod sends what another might not accept. Links and the plugin then change in any mix,
// and the caps are lifted last.
//
// The plugin never caps a new pod's route to its own node's subnet. So links rise before the plugin does, and fall
// after it: a pod that the agent has yet to reach then meets no neighbour with a smaller link than its own.

const liveFlag = "--live"

// Live reports whether the plan changes the MTU of running pods.
func (p Plan) Live() bool { return slices.ContainsFunc(p.Steps, setsPods) }

func setsPods(step Step) bool { return step.Takes(SetPods) }

// migrateLive takes the place of migrateMTU's two rounds of reboots.
func migrateLive(r *route) error {
	if !r.Live {
		return nil
	}
	if err := r.checkLive(); err != nil {
		return err
	}
	from, to := config.PodMTU(r.current()), config.PodMTU(r.goal)
	if from == to || from == 0 {
		return nil
	}
	hosts, err := r.hostMTUForLive()
	if err != nil {
		return err
	}
	// The record of an install's consent is lost, and the pods must not be left halfway for want of it.
	if r.plan.From != nil {
		r.needApproval("%s cannot go from %d to %d directly", config.MTUField(r.goal), from, to)
	}
	if r.plan.Kind != Abort {
		r.warn("OpenShift does not document a live change of the MTU; its own procedure reboots every node twice")
	}
	change := r.liveChange(from, to)
	change.prepare()
	if err := change.publish(hosts); err != nil {
		return err
	}
	change.complete()
	return nil
}

// checkLive refuses what only reboots can do.
func (r *route) checkLive() error {
	refusal := func(format string, args ...any) error { return refuse(config.Unsafe, liveFlag, format, args...) }
	const ordinaryWay = "run the command without " + liveFlag
	ovn := r.samePlugin() && r.goal.DefaultNetwork.Type == operv1.NetworkTypeOVNKubernetes
	changesPlugin := r.plan.From != nil && r.plan.From.DefaultNetwork.Type != r.goal.DefaultNetwork.Type
	switch {
	case r.Force:
		return refusal("cannot be combined with a forced change, which keeps no order among the nodes")
	case !ovn || changesPlugin:
		return refusal("needs OVNKubernetes both before and after the change; %s", ordinaryWay)
	case r.changesHosts():
		return refusal("cannot change the hosts' MTU, which a host takes only as it boots; %s, which reboots the nodes", ordinaryWay)
	case config.MTUMigration(r.current()) != nil:
		return refusal("cannot finish a migration that reboots the nodes; %s, or go back with: cnoctl abort", ordinaryWay)
	case config.MTUMigration(r.goal) != nil:
		return refusal("writes spec.migration.mtu by itself; name only the new MTU")
	case r.Facts.NoMachineConfigOperator:
		return refusal("needs machine config pools to hold the nodes back, and this cluster has none")
	}
	return nil
}

// hostMTUForLive is machine.to. No node boots with it, but stock checks it, and it must be safe if one did.
func (r *route) hostMTUForLive() (uint32, error) {
	if r.plan.Kind == Abort {
		// The hosts carried these pods a moment ago.
		return max(r.hostsOfUndone, config.PodMTU(r.goal)+config.Overhead(r.current())), nil
	}
	return r.hostMTUForMigration()
}

// liveChange adds the stages of one change to a route.
type liveChange struct {
	*route
	to, lo, hi uint32
	// holding is set once the pools are paused. They then stay so until the last stage.
	holding bool
}

func (r *route) liveChange(from, to uint32) *liveChange {
	return &liveChange{route: r, to: to, lo: min(from, to), hi: max(from, to)}
}

// stage adds a step that ends once every pod has these figures, and ovnkube on every node those of the other actions.
func (c *liveChange) stage(summary string, spec *operv1.NetworkSpec, limit, link uint32, others ...Action) {
	actions := append([]Action{{Kind: SetPods, Cap: limit, Link: link}}, others...)
	if c.holding {
		actions = append(actions, Action{Kind: HoldPools})
	}
	c.add(MTUMigration, Step{Summary: summary, Spec: spec, Actions: actions})
}

// raisedLink is the link that pods must have while the plugin changes; 0 in a fall, when they may have either.
func (c *liveChange) raisedLink() uint32 {
	if c.to > c.lo {
		return c.to
	}
	return 0
}

// prepare is safe from any mix of stages, since every pod and node accepts the smaller MTU throughout.
func (c *liveChange) prepare() {
	c.stage(fmt.Sprintf("Limit every pod's routes to MTU %d", c.lo), c.current(), c.lo, 0)
	// Pods should not wait under their caps for a pool to finish some other work.
	c.last().Quiet = !c.holding
	if link := c.raisedLink(); link != 0 {
		c.stage(fmt.Sprintf("Raise every pod's link to MTU %d", link), c.current(), c.lo, link)
	}
}

func (c *liveChange) publish(hosts uint32) error {
	spec := withMigration(c.current(), config.PodMTU(c.current()), c.to, hosts)
	if err := c.checkMigrationStep(spec); err != nil {
		return err
	}
	pauses := !c.holding
	c.holding = true
	c.restartInMigration(spec, "Pause the pools, start the migration, and restart ovnkube-node")
	c.last().Quiet, c.last().AtRest = pauses, pauses
	return nil
}

func (c *liveChange) restartInMigration(spec *operv1.NetworkSpec, what string) {
	c.stage(fmt.Sprintf("%s to accept MTU %d and send MTU %d", what, c.hi, c.lo),
		spec, c.lo, c.raisedLink(), Action{Kind: RestartPlugin, MTU: c.hi, RoutableMTU: c.lo})
}

// complete leads from a migration that every node runs, or from none, to the pools' release.
func (c *liveChange) complete() {
	c.stage(fmt.Sprintf("Restart ovnkube-node with MTU %d", c.to),
		withoutMigration(c.current(), c.to), c.lo, c.raisedLink(), Action{Kind: RestartPlugin, MTU: c.to})
	c.settlePods()
	c.add(MTUMigration, Step{
		Summary: "Unpause the pools once their rendered config no longer has the migration",
		Spec:    c.current(), Actions: []Action{{Kind: ReleasePools}},
	})
}

func (c *liveChange) settlePods() {
	if c.raisedLink() == 0 {
		c.stage(fmt.Sprintf("Lower every pod's link to MTU %d", c.to), c.current(), c.lo, c.to)
	}
	c.stage("Lift the limit from every pod's routes", c.current(), 0, c.to)
}

func withMigration(spec *operv1.NetworkSpec, from, to, hosts uint32) *operv1.NetworkSpec {
	spec.Migration = &operv1.NetworkMigration{MTU: &operv1.MTUMigration{
		Network: &operv1.MTUMigrationValues{From: &from, To: &to},
		Machine: &operv1.MTUMigrationValues{To: &hosts},
	}}
	return spec
}

func withoutMigration(spec *operv1.NetworkSpec, mtu uint32) *operv1.NetworkSpec {
	spec.Migration = nil
	config.SetPodMTU(spec, mtu)
	return spec
}

// turnBackLive undoes a migration that is published. Stock drops one only on its target, so that is moved back first.
// The plugin restarts only after the drop: it would otherwise go on giving that MTU to the routes of every network.
func (r *route) turnBackLive(running *operv1.MTUMigration) {
	from := *running.Network.From
	c := r.liveChange(*running.Network.To, from)
	c.holding = true
	hosts := max(*running.Machine.To, from+config.Overhead(r.current()))
	c.stage(fmt.Sprintf("Turn the migration back to MTU %d", from), withMigration(r.current(), from, from, hosts), c.lo, c.raisedLink())
	c.complete()
}

// settleLive brings pods and plugins from any stage to the applied MTU, where no migration is published.
func (r *route) settleLive() {
	mtu := config.PodMTU(r.current())
	c := r.liveChange(mtu, mtu)
	c.holding = true
	c.prepare()
	c.complete()
}

// finishLostLive comes before any other change: it ends a live change that has lost its workflow.
func finishLostLive(r *route) error {
	if !r.inheritsLive() {
		return nil
	}
	running, wanted := config.MTUMigration(r.current()), config.PodMTU(r.goal)
	if running != nil && config.MTUMigration(r.goal) != nil {
		return refuse(config.Unsafe, "spec.migration.mtu",
			"belongs to a live change that was cut short; finish that with `cnoctl migrate mtu --to %d`, or undo it with `cnoctl abort`",
			*running.Network.To)
	}
	r.warn("a live change of the MTU was cut short, and pods may still be held to the lower MTU, so it is brought to an end first")
	switch {
	case running == nil:
		r.settleLive()
	case wanted == *running.Network.From:
		r.turnBackLive(running)
	default:
		c := r.liveChange(*running.Network.From, *running.Network.To)
		c.holding = true
		c.prepare()
		c.restartInMigration(r.current(), "Restart ovnkube-node")
		c.complete()
	}
	// Our operator has only the user's spec to go by, which named the goal of the change that was lost.
	r.Live = r.Live || r.plan.From == nil
	return nil
}

func (r *route) inheritsLive() bool {
	ovn := r.goal.DefaultNetwork.Type == operv1.NetworkTypeOVNKubernetes &&
		r.Facts.Published.NetworkType == string(operv1.NetworkTypeOVNKubernetes)
	return r.Facts.LiveUnfinished && ovn && !r.Force && r.plan.Kind != Abort
}

// keepLiveAsPublished makes an install adopt the network as the lost change left it. It must wait for no reboot,
// since the pools may be paused, and must not jump to the goal, since no migration may have been published yet.
func (r *route) keepLiveAsPublished(spec *operv1.NetworkSpec) {
	config.SetPodMTU(spec, uint32(r.Facts.Published.ClusterNetworkMTU))
	spec.Migration = nil
	if published := r.publishedMigration(); published != nil {
		spec.Migration = &operv1.NetworkMigration{MTU: published}
	}
	switch {
	case r.Facts.Encrypting && config.IPsecMode(spec) == operv1.IPsecModeFull:
	case r.Facts.Encrypting || r.Facts.IPsecOnHosts:
		config.SetIPsecMode(spec, operv1.IPsecModeExternal)
	default:
		config.SetIPsecMode(spec, operv1.IPsecModeDisabled)
	}
}

// undoLive is the first part of a way back, if the steps in effect leave a live change halfway.
// One that is over is undone later, in its place among the other changes.
func (r *route) undoLive(plan Plan, inEffect int) error {
	r.Live = plan.Live()
	for _, step := range plan.Steps {
		if migration := config.MTUMigration(step.Spec); migration != nil {
			r.hostsOfUndone = *migration.Machine.To
		}
	}
	taken := sinceRelease(plan.Steps[:inEffect])
	first := slices.IndexFunc(plan.Steps, setsPods)
	// Only a plan that finishes a lost change holds the pools from its first stage.
	finishesLostChange := r.Facts.LiveUnfinished || first >= inEffect && plan.Steps[first].Takes(HoldPools)
	holding := finishesLostChange || slices.ContainsFunc(taken, func(step Step) bool { return step.Takes(HoldPools) })
	running, now, wanted := config.MTUMigration(r.current()), config.PodMTU(r.current()), config.PodMTU(r.goal)
	// The step that drops a migration may never be accepted, so the way back must start with one of its own.
	dropped := config.MTUMigration(plan.SpecAfter(max(inEffect-1, 0)))
	switch {
	case !holding && len(taken) > 0:
		r.liftUnpublished(taken)
	case !holding:
	case running != nil:
		r.turnBackLive(running)
	case now != wanted:
		return r.reverseLive(dropped != nil)
	case dropped != nil:
		r.turnBackLive(dropped)
	default:
		r.settleLive()
	}
	return nil
}

// sinceRelease returns the stages of a live change that these steps begin and do not end.
func sinceRelease(steps []Step) (stages []Step) {
	for _, step := range steps {
		if step.Takes(ReleasePools) {
			stages = nil
		} else if setsPods(step) {
			stages = append(stages, step)
		}
	}
	return stages
}

// liftUnpublished undoes the stages that precede the migration. The plugin and the pools are as they were.
func (r *route) liftUnpublished(taken []Step) {
	mtu := config.PodMTU(r.current())
	c := r.liveChange(mtu, mtu)
	if linksRaised := taken[len(taken)-1].Actions[0].Link != 0; linksRaised {
		c.settlePods()
		return
	}
	c.stage("Lift the limit from every pod's routes", c.current(), 0, 0)
}

// reverseLive is a whole change in the other direction, with the pools still paused. Right after the step that
// drops the migration, the caps are still in place.
func (r *route) reverseLive(justDropped bool) error {
	c := r.liveChange(config.PodMTU(r.current()), config.PodMTU(r.goal))
	c.holding = true
	if !justDropped {
		c.prepare()
	}
	hosts, err := r.hostMTUForLive()
	if err != nil {
		return err
	}
	if err := c.publish(hosts); err != nil {
		return err
	}
	c.complete()
	return nil
}
