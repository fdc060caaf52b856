package oracle

import "slices"

// Boots returns every reboot in the order they started.
func (l *Ledger) Boots() []Boot {
	l.mu.Lock()
	defer l.mu.Unlock()
	boots := make([]Boot, len(l.boots))
	for i, boot := range l.boots {
		boots[i] = *boot
	}
	return boots
}

// Reboots counts the reboots begun by each present Linux node, zeros included.
func (l *Ledger) Reboots() map[string]int {
	l.mu.Lock()
	defer l.mu.Unlock()
	counts := make(map[string]int, len(l.hosts))
	for _, h := range l.hosts {
		counts[h.name] = h.reboots
	}
	return counts
}

// Machines returns what each present Linux node last booted with.
func (l *Ledger) Machines() map[string]Machine {
	l.mu.Lock()
	defer l.mu.Unlock()
	machines := make(map[string]Machine, len(l.hosts))
	for _, h := range l.hosts {
		machines[h.name] = h.Machine
	}
	return machines
}

// Violations returns each distinct breach of an invariant so far, oldest first.
func (l *Ledger) Violations() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.violations)
}
