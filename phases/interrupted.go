package phases

import (
	"context"
	"strings"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/machine"
)

// unlessInterrupted runs a phase only while the step is still in place. If someone
// has taken it out, the machines may well settle, but on the wrong config.
func (s scope) unlessInterrupted(ctx context.Context, phase phaseFunc) (Result, error) {
	if s.driver.Holds(s.Task) {
		return phase(ctx)
	}
	message := "the change was interrupted: someone took this step out of the configuration"
	if s.Step().Machines.MTUMigration != nil {
		message = "the migration was interrupted: someone took spec.migration.mtu out of the configuration, or changed it"
	}
	mixed, err := s.mixedPools(ctx)
	if err != nil {
		return Result{}, err
	}
	if len(mixed) > 0 {
		message += "; these pools are mixed: " + strings.Join(mixed, ", ")
	}
	return Result{Message: "the step to be put back", Blocked: &machine.Mark{
		Cause:   names.CauseInterrupted,
		Message: message,
		Next:    "stop whatever made that edit, or have a GitOps sync ignore the field, then run: cnoctl resume",
	}}, nil
}

// mixedPools names the pools in which some nodes carry the step and others do not.
func (s scope) mixedPools(ctx context.Context) ([]string, error) {
	goal := s.Step().Machines
	if goal.IsZero() {
		return nil, nil
	}
	snapshot, err := s.machines.Machines(ctx)
	if err != nil {
		return nil, err
	}
	var mixed []string
	for _, pool := range snapshot.Progress(goal) {
		if pool.Done > 0 && pool.Done < pool.Total {
			mixed = append(mixed, pool.Name)
		}
	}
	return mixed, nil
}
