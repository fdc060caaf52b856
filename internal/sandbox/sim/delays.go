package sim

import (
	"cmp"
	"time"
)

// Delays says how long each simulated thing takes.
type Delays struct {
	// Reboot is how long a node is away.
	Reboot time.Duration
	// Operator is hop 1, from the network's status to the ControllerConfig.
	Operator time.Duration
	// OperatorPaused is hop 1 while the master pool is paused; Operator by default.
	OperatorPaused time.Duration
	// OperatorStall is the longest hop 1 waits for masters or a degraded pool.
	OperatorStall time.Duration
	// Template is each half of hop 2.
	Template time.Duration
	// Render is hop 3, for each pool.
	Render time.Duration
	// NodeController is hop 4, for each pool.
	NodeController time.Duration
	// Daemon is hop 5's pause before it starts an update and before it ends one.
	Daemon time.Duration
	// Drain is how long evicting a node's pods takes.
	Drain time.Duration
	// DrainTimeout is how long a drain is blocked before the node degrades.
	DrainTimeout time.Duration
	// Workloads is how long a workload's observedGeneration lags.
	Workloads time.Duration
	// PodStart is how long a new pod takes to become ready.
	PodStart time.Duration
	// PluginRestart is how long ovnkube-node takes to be ready again once its pod is deleted; PodStart by default.
	PluginRestart time.Duration
	// Agent is from the creation of a pod agent's pod to the end of its sweep, or the start of its watching.
	Agent time.Duration
	// Watcher is how long the pod agent's watcher takes to reach a new pod.
	Watcher time.Duration

	// StockPass is the length of one pass of the stock operator.
	StockPass time.Duration
	// StockResync is stock's timer, from the end of a clean pass to the next pass.
	StockResync time.Duration
	// StockRetry is stock's wait after one failed pass. It doubles with each further failure.
	StockRetry time.Duration
	// StockGrace is how long stock holds back a failure.
	StockGrace time.Duration
	// StockLease is how long stock's Lease lasts, rounded up to seconds.
	StockLease time.Duration
}

// RealReboot is the reboot time at which stock's delays are the real ones.
const RealReboot = 5 * time.Minute

// Scaled fills each zero delay in proportion to the time a reboot takes.
func (d Delays) Scaled(reboot time.Duration) Delays {
	second := reboot / (RealReboot / time.Second)
	return Delays{
		Reboot:         cmp.Or(d.Reboot, reboot),
		Operator:       cmp.Or(d.Operator, reboot),
		OperatorPaused: cmp.Or(d.OperatorPaused, d.Operator, reboot),
		OperatorStall:  cmp.Or(d.OperatorStall, 100*reboot),
		Template:       cmp.Or(d.Template, reboot/10),
		Render:         cmp.Or(d.Render, reboot/2),
		NodeController: cmp.Or(d.NodeController, reboot/5),
		Daemon:         cmp.Or(d.Daemon, reboot/10),
		Drain:          cmp.Or(d.Drain, reboot/4),
		DrainTimeout:   cmp.Or(d.DrainTimeout, 12*reboot),
		Workloads:      cmp.Or(d.Workloads, reboot/5),
		PodStart:       cmp.Or(d.PodStart, reboot/5),
		PluginRestart:  cmp.Or(d.PluginRestart, d.PodStart, reboot/5),
		Agent:          cmp.Or(d.Agent, 5*second),
		Watcher:        cmp.Or(d.Watcher, second/2),

		StockPass:  cmp.Or(d.StockPass, 27*second),
		StockGrace: cmp.Or(d.StockGrace, 120*second),
		// These have floors, or a busy machine would do nothing else and would lose the Lease.
		StockResync: cmp.Or(d.StockResync, max(180*second, 200*time.Millisecond)),
		StockRetry:  cmp.Or(d.StockRetry, max(second/200, time.Millisecond)),
		StockLease:  cmp.Or(d.StockLease, max(137*second, 10*time.Second)),
	}
}
