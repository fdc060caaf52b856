package oracle

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const ipsecOverhead = 46

func (l *Ledger) violate(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !l.reported[text] {
		l.reported[text] = true
		l.violations = append(l.violations, text)
	}
}

func (l *Ledger) check() {
	l.checkPeers("pods", func(h *node) MTU { return h.between })
	l.checkPeers("hosts", func(h *node) MTU { return h.Host })
	l.checkSwitch()
	for _, h := range l.hosts {
		l.checkTunnel(h)
	}
}

// checkSwitch requires that no running host sends more than any running host's switch port carries.
func (l *Ledger) checkSwitch() {
	var sender, narrowest *node
	running := 0
	for _, h := range l.hosts {
		if h.boot != nil {
			continue
		}
		running++
		if sender == nil || h.Host.Sends > sender.Host.Sends {
			sender = h
		}
		if narrowest == nil || h.portMTU() < narrowest.portMTU() {
			narrowest = h
		}
	}
	if running > 1 && sender.Host.Sends > narrowest.portMTU() {
		l.violate("packet loss in the switch: %s sends %d bytes but the port of %s carries %d",
			sender.name, sender.Host.Sends, narrowest.name, narrowest.portMTU())
	}
}

// checkPeers requires that no running endpoint sends more than another accepts.
func (l *Ledger) checkPeers(endpoints string, mtu func(*node) MTU) {
	var sender, receiver *node
	for _, h := range l.hosts {
		if h.boot != nil || mtu(h) == (MTU{}) {
			continue
		}
		if sender == nil || mtu(h).Sends > mtu(sender).Sends {
			sender = h
		}
		if receiver == nil || mtu(h).Accepts < mtu(receiver).Accepts {
			receiver = h
		}
	}
	if sender != nil && mtu(sender).Sends > mtu(receiver).Accepts {
		l.violate("packet loss among %s: %s sends %d bytes but %s accepts %d",
			endpoints, sender.name, mtu(sender).Sends, receiver.name, mtu(receiver).Accepts)
	}
}

// checkTunnel judges a node that is down by its last boot: nobody can know yet
// that the next one will work.
func (l *Ledger) checkTunnel(h *node) {
	if l.network.encrypted && !h.IPsec && !l.network.containerized && !l.opts.Hosted {
		l.violate("encryption is on while %s has no IPsec host support", h.name)
	}
	if h.Pod == (MTU{}) {
		return
	}
	switch size := h.between.Sends + l.network.overhead; {
	case size > h.Host.Sends:
		l.violate("packet loss in the tunnel: pods on %s send %d bytes, plus %d of overhead, but the host sends %d",
			h.name, h.between.Sends, l.network.overhead, h.Host.Sends)
	case l.network.encrypted && size+ipsecOverhead > h.Host.Sends:
		l.violate("encryption is on while pods on %s lack the %d bytes it needs: they send %d and the host sends %d",
			h.name, ipsecOverhead, h.between.Sends, h.Host.Sends)
	}
}

// checkNeighbours requires that no endpoint sends more by its link route than another of its node accepts.
// The one excuse is for a sender that was made among capped pods, and that the agent has yet to reach.
func (l *Ledger) checkNeighbours(h *node) {
	receiver := slices.MinFunc(h.endpoints, func(a, b Endpoint) int { return cmp.Compare(a.Link, b.Link) })
	excused := false
	for _, sender := range h.endpoints {
		switch size := sender.sendsBy(sender.LinkRoute); {
		case size <= receiver.Link:
		case h.stage.Cap != 0 && !sender.awaiting.IsZero():
			excused = true
		default:
			l.violate("packet loss within %s: %s sends %d bytes but %s accepts %d", h.name, sender.Name, size, receiver.Name, receiver.Link)
			return
		}
	}
	l.noteExposure(h, excused)
}

// checkBatch requires that whoever deletes ovnkube-node's pods keeps to its DaemonSet's limit.
func (l *Ledger) checkBatch(maxUnavailable int) {
	var restarting []string
	for _, h := range l.hosts {
		if h.restarting && h.boot == nil {
			restarting = append(restarting, h.name)
		}
	}
	if len(restarting) > maxUnavailable {
		l.violate("too many restarts: ovnkube-node is down on %s, and its maxUnavailable is %d", strings.Join(restarting, ", "), maxUnavailable)
	}
}

// checkPluginStarts is OVN-Kubernetes' own test of the uplink.
func (l *Ledger) checkPluginStarts(h *node) {
	h.Fault = ""
	if l.network.header == 0 {
		return
	}
	need := l.network.mtu.Accepts
	if len(l.hosts) > 1 {
		need += l.network.header
	}
	if have := h.network.Bridge().MTU; need > have {
		h.Fault = fmt.Sprintf("MTU (%d) of network interface br-ex is too small for specified overlay MTU (%d)", have, need)
		l.violate("OVN-Kubernetes cannot start on %s: interface MTU %d is too small for overlay MTU %d",
			h.name, have, l.network.mtu.Accepts)
	}
}
