package oracle

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

const (
	// ManagementPort is the host's own interface on the pod network.
	ManagementPort = "ovn-k8s-mp0"
	// residents is how many pods a node has when it has booted.
	residents = 2
)

// Endpoint is a pod's interface, or the management port.
type Endpoint struct {
	Name string
	// Link is the interface's MTU. LinkRoute is that of the route to the node's own subnet, and
	// Gateway that of the routes to everything else; each is zero if the route has none.
	Link, LinkRoute, Gateway int
	// awaiting is when the pod was made, if that was in a stage of the agent's and the agent has yet to reach it.
	awaiting time.Time
}

func (e Endpoint) sendsBy(route int) int { return min(e.Link, cmp.Or(route, e.Link)) }

func (e Endpoint) String() string {
	return fmt.Sprintf("%s (link %d, link route %d, gateway routes %d)", e.Name, e.Link, e.LinkRoute, e.Gateway)
}

// overlay is a node's part of the pod network. A reboot empties it.
type overlay struct {
	// plugin and routable are what the node's plugin read when it last started.
	plugin   MTU
	routable int
	// restarting is set from the deletion of its pod until it starts again.
	restarting bool
	// endpoints are the management port and then the pods, oldest first.
	endpoints []Endpoint
	made      int
	// between is the least that any endpoint accepts, and the most that any sends to another node.
	between MTU
	agent
}

// configured is what the plugin gives an interface. It never caps the link route.
func (o *overlay) configured(name string) Endpoint {
	return Endpoint{Name: name, Link: o.plugin.Accepts, Gateway: o.routable}
}

// runPlugin starts the plugin with the present config. The management port follows it, but for its link route. No pod does.
func (l *Ledger) runPlugin(h *node) {
	h.plugin, h.routable, h.restarting = l.network.mtu, l.network.routable, false
	port := h.configured(ManagementPort)
	if len(h.endpoints) > 0 {
		port.LinkRoute = h.endpoints[0].LinkRoute
		h.endpoints[0] = port
	} else {
		h.endpoints = []Endpoint{port}
		for range residents {
			h.makePod(l.clock.Now())
		}
	}
	l.endpointsChanged(h)
}

func (o *overlay) makePod(now time.Time) {
	o.made++
	pod := o.configured(fmt.Sprint("pod-", o.made))
	if o.stage.ID != "" && !o.stage.Last {
		pod.awaiting = now
	}
	o.endpoints = append(o.endpoints, pod)
}

// endpointsChanged must follow every change to a node's endpoints.
func (l *Ledger) endpointsChanged(h *node) {
	h.Pod, h.between = extremes(h.endpoints[1:]), extremes(h.endpoints)
	l.checkNeighbours(h)
}

func extremes(endpoints []Endpoint) MTU {
	all := MTU{Accepts: endpoints[0].Link}
	for _, e := range endpoints {
		all = MTU{Accepts: min(all.Accepts, e.Link), Sends: max(all.Sends, e.sendsBy(e.Gateway))}
	}
	return all
}

// StartPod makes a pod on a node, as its plugin is configured. It reports whether the node could.
func (l *Ledger) StartPod(name string) (started bool, err error) {
	err = l.with(name, func(h *node) error {
		if started = h.boot == nil && h.plugin != (MTU{}) && h.Fault == "" && !h.restarting; started {
			h.makePod(l.clock.Now())
			l.endpointsChanged(h)
		}
		return nil
	})
	return started, err
}

// StopPod ends a node's oldest pod but one, so that one always lives through a whole change. It reports whether it did.
func (l *Ledger) StopPod(name string) (stopped bool, err error) {
	err = l.with(name, func(h *node) error {
		if stopped = h.boot == nil && len(h.endpoints) > 2; stopped {
			h.endpoints = slices.Delete(h.endpoints, 2, 3)
			l.endpointsChanged(h)
		}
		return nil
	})
	return stopped, err
}

// LeftBehind describes each endpoint of a running node that has another link MTU than this, or a route with an MTU.
func (l *Ledger) LeftBehind(mtu int) []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	var left []string
	for _, h := range l.hosts {
		for _, e := range h.endpoints {
			if h.boot == nil && (e.Link != mtu || e.LinkRoute != 0 || e.Gateway != 0) {
				left = append(left, fmt.Sprintf("%s on %s", e, h.name))
			}
		}
	}
	return left
}
