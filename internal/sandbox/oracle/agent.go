package oracle

import (
	"context"
	"slices"
	"time"
)

// AgentStage is the state to which the pod agent brings a node's pods.
type AgentStage struct {
	// ID sorts later for each later stage.
	ID string
	// Cap is every route's MTU; zero leaves them with none. Link is every pod's link MTU; zero leaves each as it is.
	Cap, Link int
	// Last ends the watching.
	Last bool
}

// agent is what the pod agent keeps on a node.
type agent struct {
	// stage is the file under /run.
	stage   AgentStage
	watched bool
	// losingSince is set while a pod that awaits the agent sends more than a neighbour accepts.
	losingSince time.Time
}

// Swept is what a sweep found.
type Swept struct {
	// Stored is the node's stage afterwards. It is a later one if the sweep came too late, and so did nothing.
	Stored        AgentStage
	Pods, Changed int
	// Port is zero if there is no management port.
	Port Endpoint
}

// Exposure is a time in which pods that the agent had yet to reach could lose packets to their own node's other endpoints.
type Exposure struct {
	Node   string
	Length time.Duration
}

// Sweep stores a stage on a node, and brings every pod to it.
func (l *Ledger) Sweep(name string, stage AgentStage) (swept Swept, err error) {
	err = l.with(name, func(h *node) error {
		l.agentHasRun = true
		if stage.ID >= h.stage.ID {
			h.stage = stage
			for i := range h.endpoints {
				swept.Changed += l.reach(h, i)
			}
		}
		swept.Stored = h.stage
		if len(h.endpoints) > 0 {
			swept.Pods, swept.Port = len(h.endpoints)-1, h.endpoints[0]
			l.endpointsChanged(h)
		}
		return nil
	})
	return swept, err
}

// reach brings one endpoint to the node's stage, and returns 1 if that changed it.
// The plugin alone sets the management port's link and gateway routes.
func (l *Ledger) reach(h *node, i int) (changed int) {
	e := &h.endpoints[i]
	e.awaiting = time.Time{}
	before := *e
	if e.LinkRoute = h.stage.Cap; e.Name != ManagementPort {
		e.Gateway = h.stage.Cap
		if h.stage.Link != 0 {
			e.Link = h.stage.Link
		}
	}
	if *e == before {
		return 0
	}
	l.lastPodChange = l.clock.Now()
	// The agent takes one pod at a time, so each moment in between counts.
	l.endpointsChanged(h)
	return 1
}

// SetWatched records whether a watcher runs on a node.
func (l *Ledger) SetWatched(name string, watched bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.agentHasRun = l.agentHasRun || watched
	if h := l.find(name); h != nil && h.boot == nil {
		h.watched = watched
	}
}

// Watch has each watcher reach the new pods on its node for which due holds, given when each was made.
func (l *Ledger) Watch(due func(made time.Time) bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	reached := false
	for _, h := range l.hosts {
		for i, e := range h.endpoints {
			if h.watched && !e.awaiting.IsZero() && due(e.awaiting) {
				l.reach(h, i)
				l.endpointsChanged(h)
				reached = true
			}
		}
	}
	if reached {
		l.check()
	}
}

// TrustRealAgent says whether a real pod agent is at work, in a lab. The ledger cannot see what it does,
// so meanwhile it takes every pod to have the present config, and leaves the judging to the lab's packets.
func (l *Ledger) TrustRealAgent(ctx context.Context, atWork bool) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !atWork && !l.realAgent {
		return nil
	}
	l.agentHasRun, l.realAgent = true, true
	if err := l.refresh(ctx); err != nil {
		return err
	}
	l.realAgent = atWork
	return nil
}

// AgentHasRun reports whether any node has ever had a sweep or a watcher.
func (l *Ledger) AgentHasRun() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.agentHasRun
}

func (l *Ledger) noteExposure(h *node, losing bool) {
	switch was := !h.losingSince.IsZero(); {
	case losing && !was:
		h.losingSince = l.clock.Now()
	case was && !losing:
		l.exposures = append(l.exposures, Exposure{Node: h.name, Length: l.clock.Since(h.losingSince)})
		h.losingSince = time.Time{}
	}
}

// Exposures returns those that have ended, oldest first, and then those that have not.
func (l *Ledger) Exposures() []Exposure {
	l.mu.Lock()
	defer l.mu.Unlock()
	all := slices.Clone(l.exposures)
	for _, h := range l.hosts {
		if !h.losingSince.IsZero() {
			all = append(all, Exposure{Node: h.name, Length: l.clock.Since(h.losingSince)})
		}
	}
	return all
}

// LastPodChange returns when the agent last changed a pod's link or routes.
func (l *Ledger) LastPodChange() time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.lastPodChange
}
