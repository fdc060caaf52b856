package sandbox

import (
	"github.com/cnoctl/cnoctl/internal/sandbox/oracle"
	"github.com/cnoctl/cnoctl/internal/sandbox/proxy"
	"github.com/cnoctl/cnoctl/internal/sandbox/sim"
)

// These spare a test from importing the packages below this one.
type (
	// Hop names a simulated loop.
	Hop = sim.Hop
	// Stage is a point at which one node can be held.
	Stage = sim.Stage
	// Delays says how long each simulated thing takes.
	Delays = sim.Delays
	// Boot is one reboot.
	Boot = oracle.Boot
	// Machine is what a node booted with.
	Machine = oracle.Machine
	// MTU is what an endpoint accepts and sends.
	MTU = oracle.MTU
	// Write is a request that went through a proxy.
	Write = proxy.Write
	// Hooks are called around each write through a proxy.
	Hooks = proxy.Hooks
)

// The loops that can be held: hops 1 to 5, drains and workloads.
const (
	HopOperator       = sim.HopOperator
	HopTemplate       = sim.HopTemplate
	HopRender         = sim.HopRender
	HopNodeController = sim.HopNodeController
	HopDaemon         = sim.HopDaemon
	HopDrain          = sim.HopDrain
	HopWorkloads      = sim.HopWorkloads
)

// The stages of a node, in order.
const (
	StageJoining    = sim.StageJoining
	StagePicked     = sim.StagePicked
	StageDrained    = sim.StageDrained
	StageRebooting  = sim.StageRebooting
	StageBack       = sim.StageBack
	StageUncordoned = sim.StageUncordoned
)
