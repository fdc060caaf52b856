//go:build linux

package lab

import (
	"cmp"
	"sync"
	"time"
)

// These are at full speed. A flow makes its first burst or chunk however soon it is stopped.
const (
	burst, udpTick = 5, 10 * time.Millisecond
	chunk, tcpTick = 32 << 10, 25 * time.Millisecond
	// A burst or a chunk needs about a millisecond. After longestTurn others may go ahead; after stall it is stuck.
	longestTurn, stall = 500 * time.Millisecond, 3 * time.Second
	// bootTime is how long new links may take to pass their first small packet.
	bootTime = 10 * time.Second
)

// Pace is how hard flows push. The zero value suits the kernel's own datapaths.
type Pace struct {
	slowness time.Duration
	burst    int
	// turns, unless nil, holds a token for each burst or chunk that is on its way.
	turns chan struct{}
	// following is true if UDP follows the sender's MTU as that changes.
	following bool
}

// Following suits endpoints whose MTU changes under a flow. Each packet is as large as the sender's kernel then allows.
func (p Pace) Following() Pace {
	p.following = true
	return p
}

// UserspacePace suits Open vSwitch's userspace datapath. That reads each link through a socket of
// 208 KiB, which drops what does not fit while the daemon waits for a processor. Flows that share
// this pace take turns, so that all they have in flight fits one such socket, even in jumbo frames.
func UserspacePace() Pace { return Pace{slowness: 5, burst: 3, turns: make(chan struct{}, 2)} }

// Slower multiplies every tick and timeout.
func (p Pace) Slower(factor int) Pace {
	p.slowness = p.scale(time.Duration(factor))
	return p
}

func (p Pace) scale(d time.Duration) time.Duration { return d * cmp.Or(p.slowness, 1) }

// inTurn runs work once there is room for its packets.
func (p Pace) inTurn(work func()) {
	if p.turns != nil {
		p.turns <- struct{}{}
		pass := sync.OnceFunc(func() { <-p.turns })
		defer pass()
		defer time.AfterFunc(p.scale(longestTurn), pass).Stop()
	}
	work()
}

// Repeat does work at once, and then every tick until it is stopped or work says no.
func Repeat(tick time.Duration, stop <-chan struct{}, work func() bool) {
	for work() {
		select {
		case <-stop:
			return
		case <-time.After(tick):
		}
	}
}
