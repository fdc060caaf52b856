package oracle

import "context"

// Hardware is real equipment that follows the simulated machines.
type Hardware interface {
	// PowerOn boots a node from the rendered MachineConfig of that name.
	PowerOn(ctx context.Context, node, config string) error
	PowerOff(node string)
}

// Attach powers on the running nodes' hardware, which from then on follows each of their reboots.
func (l *Ledger) Attach(ctx context.Context, hardware Hardware) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.hardware = hardware
	for _, h := range l.hosts {
		if h.boot != nil {
			continue
		}
		if err := hardware.PowerOn(ctx, h.name, h.Config); err != nil {
			return err
		}
	}
	return nil
}
