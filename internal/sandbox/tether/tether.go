// Package tether makes programs end with this process, even if it is killed.
package tether

// Tether ties programs that a library starts, with no say over how.
type Tether struct {
	// Programs stand in for those given to Tie, in the same order.
	Programs []string
	// Close ends those that still run, and waits until nothing of the tether does.
	Close func() error
}

// loose is what a system without the means gets.
func loose(programs []string) Tether {
	return Tether{Programs: programs, Close: func() error { return nil }}
}
