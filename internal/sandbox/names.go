package sandbox

import (
	"github.com/cnoctl/cnoctl/internal/sandbox/host"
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
	// Kubelets stands for nodes that run real pods.
	Kubelets = sim.Kubelets
	// Boot is one reboot.
	Boot = oracle.Boot
	// Machine is what a node booted with.
	Machine = oracle.Machine
	// MTU is what an endpoint accepts and sends.
	MTU = oracle.MTU
	// Host describes a machine's devices and the network around it.
	Host = host.Host
	// HostSetup is how the installer has given a host its MTU.
	HostSetup = host.Setup
	// Truth is all that is hidden about one node.
	Truth = oracle.Truth
	// Endpoint is a pod's interface, or a node's management port.
	Endpoint = oracle.Endpoint
	// Exposure is a time in which new pods could lose packets before the pod agent reached them.
	Exposure = oracle.Exposure
	// IPsecFault is a way in which IPsec fails on a node.
	IPsecFault = oracle.IPsecFault
	// Write is a request that went through a proxy.
	Write = proxy.Write
	// Hooks are called around each write through a proxy.
	Hooks = proxy.Hooks
)

// The loops that can be held: hops 1 to 5, drains, workloads, and the start of the pods that measure nodes.
const (
	HopOperator       = sim.HopOperator
	HopTemplate       = sim.HopTemplate
	HopRender         = sim.HopRender
	HopNodeController = sim.HopNodeController
	HopDaemon         = sim.HopDaemon
	HopDrain          = sim.HopDrain
	HopWorkloads      = sim.HopWorkloads
	HopPods           = sim.HopPods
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

// The states of a node's IPsec.
const (
	IPsecSound   = oracle.IPsecSound
	IPsecDown    = oracle.IPsecDown
	IPsecExpired = oracle.IPsecExpired
	IPsecBlocked = oracle.IPsecBlocked
	IPsecClear   = oracle.IPsecClear
)

// The ways to set a host up.
const (
	ByDHCP    = host.ByDHCP
	ByProfile = host.ByProfile
	ByNMState = host.ByNMState
)
