package phases

import (
	"context"
	"slices"

	"github.com/cnoctl/cnoctl/internal/mco"
)

// render makes the step take effect. These are the writes that machines act on,
// so the gate is tested again right before them and past every cache: a node may
// have joined, or this process may have been away for hours.
func (s scope) render(ctx context.Context) (Result, error) {
	begun, err := s.inEffect(ctx)
	if err != nil {
		return Result{}, err
	}
	if !begun {
		if ready, err := s.prepare(ctx); err != nil || !ready.Done {
			return ready, err
		}
	}
	return s.driver.Render(ctx, s.Task)
}

func (s scope) inEffect(ctx context.Context) (bool, error) {
	if hosts := s.Step().Hosts; hosts != nil && s.Accepted() {
		return s.machines.HasHostConfig(ctx, *hosts)
	}
	return s.Accepted(), nil
}

// prepare passes the gate, then does what must precede the change of spec.
func (s scope) prepare(ctx context.Context) (Result, error) {
	gate, err := s.openGate(ctx, func(ctx context.Context) (Result, error) { return s.confirmed(ctx, s.gate) })
	if err != nil || !gate.Done {
		return gate, err
	}
	if s.HoldsPools() {
		if err := s.machines.StepReady(ctx); err != nil {
			return Result{}, err
		}
	}
	if s.Step().AtRest {
		if rest, err := s.confirmed(ctx, s.atRest); err != nil || !rest.Done {
			return rest, err
		}
	}
	// The switch may lock this process out until the nodes have been rebooted. The note is made
	// afresh until the step is accepted, because a reboot before that changes nothing.
	if s.Step().ManualReboot {
		if err := s.machines.NoteBoots(ctx, s.bootsToken()); err != nil {
			return Result{}, err
		}
	}
	if hosts := s.Step().Hosts; hosts != nil {
		err = s.machines.SetHostConfig(ctx, *hosts)
	}
	return gate, err
}

func (s scope) atRest(ctx context.Context, read readMachines) (Result, error) {
	snapshot, err := read(ctx)
	if err != nil {
		return Result{}, err
	}
	busy := slices.ContainsFunc(snapshot.Progress(s.Step().Machines), func(pool mco.PoolProgress) bool { return len(pool.Active) > 0 })
	return Result{Done: !busy, Message: "the nodes that are being updated to finish"}, nil
}
