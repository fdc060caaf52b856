package sim

import "sync"

// Hop names a loop.
type Hop string

// The five hops from the network's status to a rebooted node, then the other loops.
const (
	HopOperator       Hop = "operator"
	HopTemplate       Hop = "template"
	HopRender         Hop = "render"
	HopNodeController Hop = "node-controller"
	HopDaemon         Hop = "daemon"
	HopDrain          Hop = "drain"
	HopWorkloads      Hop = "workloads"
	HopPlugin         Hop = "plugin"
	HopPods           Hop = "pods"
	HopRealAgents     Hop = "real-agents"
	HopObserver       Hop = "observer"
	HopStock          Hop = "stock"
)

// Stage is a point at which one node can be held.
type Stage string

// The stages of a node, in order.
const (
	// StageJoining is a new node that has no annotations yet.
	StageJoining Stage = "Joining"
	// StagePicked has the new desiredConfig and still says Done.
	StagePicked Stage = "Picked"
	// StageDrained is Working and cordoned, and has not gone down.
	StageDrained Stage = "Drained"
	// StageRebooting is down and NotReady.
	StageRebooting Stage = "Rebooting"
	// StageBack is Ready with a new boot ID, and still cordoned.
	StageBack Stage = "Back"
	// StageUncordoned is schedulable again, and still Working on the old currentConfig.
	StageUncordoned Stage = "Uncordoned"
)

// Pod names a workload's pod on one node.
type Pod struct{ Namespace, Workload, Node string }

// Switches are the holds and faults in force.
type Switches struct {
	Held map[Hop]bool
	// HeldRender is keyed by pool.
	HeldRender map[string]bool
	// RenderFault gives the message with which a pool fails to render.
	RenderFault map[string]string
	// TemplateFault, if set, is the message with which hop 2 fails.
	TemplateFault string
	// HeldNode gives the stage that a node may not leave.
	HeldNode map[string]Stage
	// NodeFault gives the reason for which a node's daemon fails.
	NodeFault map[string]string
	// BlockedDrain is keyed by node.
	BlockedDrain map[string]bool
	// RebootsAsked counts each node's reboots outside any update.
	RebootsAsked map[string]int
	// JoinsOn gives the rendered config that a new node first boots.
	JoinsOn  map[string]string
	Crashing map[Pod]bool
	// Restarted gives, for a node on which ovnkube was restarted, the reboots that it had had by then.
	Restarted map[string]int
	// StuckPods has the nodes on which a pod that measures never starts.
	StuckPods map[string]bool
	// AgentKills counts the times that the pod agent's processes were killed on each node.
	AgentKills map[string]int
}

// Board guards the switches.
type Board struct {
	mu       sync.RWMutex
	switches Switches
}

// NewBoard returns a board with nothing held and nothing broken.
func NewBoard() *Board {
	return &Board{switches: Switches{
		Held: map[Hop]bool{}, HeldRender: map[string]bool{}, RenderFault: map[string]string{},
		HeldNode: map[string]Stage{}, NodeFault: map[string]string{}, BlockedDrain: map[string]bool{},
		RebootsAsked: map[string]int{}, JoinsOn: map[string]string{}, Crashing: map[Pod]bool{},
		StuckPods: map[string]bool{}, Restarted: map[string]int{}, AgentKills: map[string]int{},
	}}
}

// Set changes switches between passes, so that no write from a pass that saw
// the old ones can follow it.
func (b *Board) Set(change func(*Switches)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	change(&b.switches)
}
