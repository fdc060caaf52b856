//go:build linux

package lab

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

// Counts is what flows carried: full-size UDP packets, and bytes by TCP.
type Counts struct {
	Sent, Lost       int
	TCPBytes, Stalls int
	// Outage is the longest that any one flow of UDP went on losing packets. A flow sends few meanwhile.
	Outage time.Duration
	// Smallest and Largest are the sizes of the UDP packets.
	Smallest, Largest int
}

func (c Counts) plus(d Counts) Counts {
	return Counts{
		Sent: c.Sent + d.Sent, Lost: c.Lost + d.Lost, TCPBytes: c.TCPBytes + d.TCPBytes, Stalls: c.Stalls + d.Stalls,
		Outage:   max(c.Outage, d.Outage),
		Smallest: min(cmp.Or(c.Smallest, d.Smallest), cmp.Or(d.Smallest, c.Smallest)), Largest: max(c.Largest, d.Largest),
	}
}

func (c Counts) String() string {
	return fmt.Sprintf("%d packets sent, %d lost; %d MB by TCP, %d stalls", c.Sent, c.Lost, c.TCPBytes/1e6, c.Stalls)
}

// OnOneNode marks the flows between endpoints with the same Node.
const OnOneNode = " on one node"

// Meeting is a kind of flow, by what its two ends booted with.
type Meeting struct {
	// Between is a key of Ends, such as "pods", and may end in OnOneNode.
	Between  string
	From, To Sizes
}

func (m Meeting) String() string {
	if m.From == (Sizes{}) {
		return m.Between
	}
	return fmt.Sprintf("%s %d/%d to %d/%d", m.Between, m.From.Accepts, m.From.Sends, m.To.Accepts, m.To.Sends)
}

// Tally is what became of each kind of flow.
type Tally map[Meeting]Counts

// Total adds up all kinds.
func (t Tally) Total() (sum Counts) {
	for _, carried := range t {
		sum = sum.plus(carried)
	}
	return sum
}

// Between adds up the flows between one sort of endpoints.
func (t Tally) Between(between string) (sum Counts) {
	for kind, carried := range t {
		if kind.Between == between {
			sum = sum.plus(carried)
		}
	}
	return sum
}

func (t Tally) String() string {
	var lines []string
	for kind, carried := range t {
		lines = append(lines, fmt.Sprintf("%-30s %s", kind, carried))
	}
	slices.Sort(lines)
	return t.Total().String() + "\n" + strings.Join(lines, "\n")
}

// ExpectNoLoss also requires ExpectMet: a quiet lab proves nothing.
func (t Tally) ExpectNoLoss(test testing.TB, between string, states ...Sizes) {
	test.Helper()
	if sum := t.Total(); sum.Sent == 0 || sum.Lost != 0 || sum.Stalls != 0 {
		test.Errorf("%s", sum)
	}
	t.ExpectMet(test, between, states...)
}

// ExpectMet requires that each of these states met the next, both ways.
func (t Tally) ExpectMet(test testing.TB, between string, states ...Sizes) {
	test.Helper()
	for i := 1; i < len(states); i++ {
		for _, kind := range []Meeting{{between, states[i-1], states[i]}, {between, states[i], states[i-1]}} {
			if t[kind].Sent == 0 || t[kind].TCPBytes == 0 {
				test.Errorf("nothing flowed between %s", kind)
			}
		}
	}
}
