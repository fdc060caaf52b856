package nodetask

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cnoctl/cnoctl/internal/names"
)

const (
	firstPoll      = 25 * time.Millisecond
	cleanUpTimeout = 30 * time.Second
)

// Stepper is a Run, or a check built on one.
type Stepper interface {
	Step(context.Context) (Progress, error)
	Close(context.Context) error
}

// ErrPodsLeft reports that Wait could not clean up.
var ErrPodsLeft = errors.New("probe pods may be left")

// Wait steps a run to its end, for a command. It stops at the first error, and on every way out removes the pods.
func Wait(ctx context.Context, run Stepper, report func(Progress)) (err error) {
	defer func() { err = errors.Join(err, closeAfterInterrupt(ctx, run)) }()
	var last Progress
	for pause := firstPoll; ; pause = min(2*pause, PollInterval/2) {
		progress, err := run.Step(ctx)
		if err != nil {
			return err
		}
		if progress.Finished {
			return nil
		}
		report(progress)
		if progress != last {
			last, pause = progress, firstPoll
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

func closeAfterInterrupt(ctx context.Context, run Stepper) error {
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTimeout)
	defer stop()
	if err := run.Close(ctx); err != nil {
		return fmt.Errorf("%w (%w); the next check removes them, as does: oc -n %s delete pods,networkpolicies -l %s=%s",
			ErrPodsLeft, err, names.Namespace, ownerLabel, Check)
	}
	return nil
}
