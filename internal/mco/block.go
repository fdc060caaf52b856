package mco

import (
	"fmt"
	"slices"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/openshift/machine-config-operator/pkg/apihelpers"
	corev1 "k8s.io/api/core/v1"

	"github.com/cnoctl/cnoctl/internal/names"
)

// Block is a fault that a person should look at.
type Block struct {
	// Cause is one of the constants below.
	Cause string `json:"cause"`
	// Message names the pool and node, and quotes the MCO's own reason.
	Message string `json:"message"`
	// Next is a command to run.
	Next string `json:"next"`
}

// The causes of a Block. Each is fit to be a condition's reason.
const (
	PoolPaused        = names.CausePoolPaused        // someone else paused a pool
	NodeUnavailable   = names.CauseNodeUnavailable   // cordoned or NotReady, and not for an update
	PodNetworkDown    = names.CausePodNetworkDown    // a node rebooted for an MTU migration, and the plugin does not start
	DrainBlocked      = names.CauseDrainBlocked      // a drain is overdue
	NodeInNoPool      = names.CauseNodeInNoPool      // the MCO will never update a Linux node
	ConfigNotSelected = names.CauseConfigNotSelected // a pool selects no config with the change
	NodeDegraded      = names.CauseNodeDegraded      // a node's daemon reports an error
	RenderDegraded    = names.CauseRenderDegraded    // a pool's configs cannot be merged
	PoolDegraded      = names.CausePoolDegraded      // a pool is degraded for another reason
	TemplateFailing   = names.CauseTemplateFailing   // the MCO cannot render its templates
	NoPools           = names.CauseNoPools           // no MCO manages the machines
	RebootExempt      = names.CauseRebootExempt      // a migration would be applied without a reboot
	Stalled           = names.CauseStalled           // nothing has moved, for no known reason
)

const (
	drainLimit = 10 * time.Minute
	stallLimit = 45 * time.Minute
	// bootLimit is how long a node may stay unavailable after joining or rebooting.
	bootLimit = 10 * time.Minute

	mcoCommand        = "oc -n openshift-machine-config-operator "
	controllerLogs    = mcoCommand + "logs deployment/machine-config-controller -c machine-config-controller --tail=50"
	describePool      = "oc describe machineconfigpool "
	describeNode      = "oc describe node "
	describeMCOStatus = "oc describe clusteroperator machine-config"
)

// Obstacles returns every present fault that is a reason not to start rebooting
// machines. A pool that is merely updating is none.
func (s *Snapshot) Obstacles(w Wait) []Block {
	if !s.HasPools() {
		return []Block{*noPools()}
	}
	found := []*Block{s.templateFailing()}
	for _, p := range s.pools {
		found = append(found, paused(p, w), degraded(p), drainBlocked(p, w), unavailable(p, outOfService(p, w)))
	}
	var blocks []Block
	for _, b := range append(found, s.inNoPool()) {
		if b != nil {
			blocks = append(blocks, *b)
		}
	}
	return blocks
}

// rollBlock returns the most telling reason why one of the pools does not move. A fault comes before a pause.
func (s *Snapshot) rollBlock(pending []*pool, w Wait, inTheWay func(*pool) []*node) *Block {
	return firstOf(
		firstIn(pending, degraded),
		firstIn(pending, func(p *pool) *Block { return drainBlocked(p, w) }),
		firstIn(pending, func(p *pool) *Block { return unavailable(p, inTheWay(p)) }),
		firstIn(pending, func(p *pool) *Block { return paused(p, w) }),
		firstIn(pending, func(p *pool) *Block { return s.stalled(p, w) }),
	)
}

func firstOf(blocks ...*Block) *Block {
	return firstIn(blocks, func(b *Block) *Block { return b })
}

func firstIn[T any](items []T, check func(T) *Block) *Block {
	for _, item := range items {
		if b := check(item); b != nil {
			return b
		}
	}
	return nil
}

func noPools() *Block {
	return &Block{NoPools,
		"no machine config pool has machines, so nothing would reboot them; a hosted control plane has no Machine Config Operator",
		"oc get machineconfigpools"}
}

func (s *Snapshot) inNoPool() *Block {
	if len(s.strays) == 0 {
		return nil
	}
	return &Block{NodeInNoPool,
		"no pool, or more than one custom pool, selects " + counted("node", nodeNames(s.strays)),
		"oc get node " + s.strays[0].name + " --show-labels"}
}

func (s *Snapshot) templateFailing() *Block {
	if s.controller == nil {
		return nil
	}
	c := apihelpers.GetControllerConfigStatusCondition(s.controller.Status, mcfgv1.TemplateControllerFailing)
	if c == nil || c.Status != corev1.ConditionTrue {
		return nil
	}
	return &Block{TemplateFailing, because("the MCO cannot render its templates", c.Message), controllerLogs}
}

// notSelected skips pools of the master or worker role: the network operator will create their MachineConfig.
func (s *Snapshot) notSelected(p *pool, required []requirement) *Block {
	if p.usualRole {
		return nil
	}
	for _, r := range required {
		if !r.gone && !s.supplied(p, r) {
			return lacksConfig(p, r)
		}
	}
	return nil
}

func lacksConfig(p *pool, r requirement) *Block {
	message := fmt.Sprintf("the machineConfigSelector of pool %s picks no MachineConfig with %s", p.Name, r.what)
	if p.Name != arbiter {
		return &Block{ConfigNotSelected, message, "oc edit machineconfigpool " + p.Name}
	}
	// The MCO owns this pool's selector, and a worker's configs do not suit an arbiter.
	return &Block{ConfigNotSelected, message + "; create one with the role " + arbiter,
		"oc get machineconfigs -l " + mcfgv1.MachineConfigRoleLabelKey + "=" + arbiter}
}

func paused(p *pool, w Wait) *Block {
	if !w.pausedByOthers(p) || w.leftToOthers(p) {
		return nil
	}
	return &Block{PoolPaused, "pool " + p.Name + " is paused", UnpauseCommand(p.Name)}
}

// UnpauseCommand is how an administrator unpauses a pool.
func UnpauseCommand(pool string) string {
	return "oc patch machineconfigpool " + pool + ` --type merge -p '{"spec":{"paused":false}}'`
}

func renderDegraded(p *pool) *Block {
	c := p.degradation()
	if c == nil || c.Type != mcfgv1.MachineConfigPoolRenderDegraded {
		return nil
	}
	return &Block{RenderDegraded, because("pool "+p.Name+" cannot be rendered", c.Message), describePool + p.Name}
}

// degraded prefers the nodes' annotations to the pool's conditions, which lag behind them.
func degraded(p *pool) *Block {
	if b := renderDegraded(p); b != nil {
		return b
	}
	if nodes := filter(p.members, (*node).degraded); len(nodes) > 0 {
		first := nodes[0]
		message := fmt.Sprintf("pool %s: node %s is %s", p.Name, first.name, first.state)
		if len(nodes) > 1 {
			message += fmt.Sprintf(" (and %d more)", len(nodes)-1)
		}
		return Block{NodeDegraded, because(message, first.reason), describeNode + first.name}.explaining(first)
	}
	c := p.degradation()
	if c == nil {
		return nil
	}
	cause := PoolDegraded
	if c.Type == mcfgv1.MachineConfigPoolNodeDegraded {
		cause = NodeDegraded
	}
	return &Block{cause, because("pool "+p.Name+" is degraded", c.Message), describePool + p.Name}
}

func drainBlocked(p *pool, w Wait) *Block {
	nodes := filter(p.members, func(n *node) bool { return n.drainPending })
	if len(nodes) == 0 || !w.overdue(p.lastProgress(), drainLimit) {
		return nil
	}
	message := fmt.Sprintf("pool %s: draining %s has taken over %.0f minutes", p.Name, counted("node", nodeNames(nodes)), drainLimit.Minutes())
	blocked := slices.IndexFunc(nodes, func(n *node) bool { return len(n.drain.blockers) > 0 })
	if blocked < 0 {
		message += "; a PodDisruptionBudget may forbid an eviction"
	}
	return Block{DrainBlocked, message, controllerLogs}.explaining(nodes[max(blocked, 0)])
}

// outOfService returns the members that are unavailable for no reason of the MCO's.
func outOfService(p *pool, w Wait) []*node {
	return filter(p.members, func(n *node) bool {
		return n.unavailability() != "" && !n.updating() && !n.degraded() && !booting(p, n, w)
	})
}

// booting allows for a new node, and for a daemon that says Done before the
// kubelet says Ready.
func booting(p *pool, n *node, w Wait) bool {
	if n.cordoned {
		return false
	}
	if n.current == "" {
		return w.Now.Sub(n.created) <= bootLimit
	}
	rolling := p.Status.Configuration.Name != p.target()
	return rolling && p.onTarget(n) && w.Now.Sub(n.readyChanged) <= bootLimit
}

// holdingBack returns the members out of service that keep the pool from its goal:
// all of them if they use up its budget, else those that have not arrived, once the others have.
func holdingBack(p *pool, arrived memberTest, w Wait) []*node {
	nodes := outOfService(p, w)
	if len(nodes) >= p.budget() {
		return nodes
	}
	if onlySlowed(p, arrived, nodes) {
		return nil
	}
	return filter(nodes, func(n *node) bool { return !arrived(p, n) })
}

func unavailable(p *pool, nodes []*node) *Block {
	if len(nodes) == 0 {
		return nil
	}
	next := describeNode + nodes[0].name
	if nodes[0].ready && nodes[0].cordoned {
		next = "oc adm uncordon " + nodes[0].name
	}
	return &Block{NodeUnavailable, fmt.Sprintf("pool %s is held up by %s", p.Name, describeUnavailable(nodes)), next}
}

func describeUnavailable(nodes []*node) string {
	described := make([]string, len(nodes))
	for i, n := range nodes {
		described[i] = fmt.Sprintf("%s (%s)", n.name, n.unavailability())
	}
	return counted("node", described)
}

func (s *Snapshot) stalled(p *pool, w Wait) *Block {
	progress := p.lastProgress()
	// The arbiter waits for the masters, so their progress is its progress.
	if i := slices.Index(s.PoolNames(), master); i >= 0 && p.Name == arbiter {
		progress = later(progress, s.pools[i].lastProgress())
	}
	if p.Spec.Paused || !w.overdue(progress, stallLimit) {
		return nil
	}
	message := fmt.Sprintf("pool %s has made no progress for over %.0f minutes", p.Name, stallLimit.Minutes())
	if busy := filter(p.members, func(n *node) bool { return !n.done() }); len(busy) > 0 {
		return &Block{Stalled, message + " with " + counted("node", nodeNames(busy)), describeNode + busy[0].name}
	}
	if lost := filter(p.members, func(n *node) bool { return s.configs[n.current] == nil }); len(lost) > 0 {
		return &Block{Stalled, message + "; the current config is missing for " + counted("node", nodeNames(lost)), describeNode + lost[0].name}
	}
	// No node is picked while a layered image is being built, and only this condition says so.
	updating := apihelpers.GetMachineConfigPoolCondition(p.Status, mcfgv1.MachineConfigPoolUpdating)
	if updating != nil {
		message = because(message, updating.Message)
	}
	return &Block{Stalled, message, describePool + p.Name}
}

// stalledBeforeNodes counts any pool's progress, as the MCO finishes one rollout
// before it reconciles new input.
func (s *Snapshot) stalledBeforeNodes(lag string, w Wait) *Block {
	if !w.overdue(s.LastProgress(), stallLimit) {
		return nil
	}
	return &Block{Stalled, fmt.Sprintf("waited over %.0f minutes for %s", stallLimit.Minutes(), lag), describeMCOStatus}
}
