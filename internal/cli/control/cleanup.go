package control

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/client-go/util/retry"

	"github.com/cnoctl/cnoctl/internal/access"
	"github.com/cnoctl/cnoctl/internal/driver"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/status"
)

// Traces lists what cnoctl has left on the cluster, or refuses if it is still needed.
func (s *Session) Traces(ctx context.Context) ([]driver.Trace, error) {
	view, err := s.read(ctx)
	if err != nil {
		return nil, err
	}
	if view.Operator == nil {
		return nil, nil
	}
	if w := view.Records.Running(); w != nil && !view.Records.Orphaned() {
		return nil, refused("workflow %s is under way (%s); finish it first with: cnoctl resume", w.ID, status.Describe(w))
	}
	if err := s.checkOrphansMayRun(ctx, view); err != nil {
		return nil, err
	}
	traces, err := s.backend.Traces(ctx, s.Cluster, view)
	if errors.Is(err, driver.ErrRecordsInUse) {
		return nil, refused("%v", err)
	}
	if err != nil {
		return nil, err
	}
	runner, err := s.Runner(ctx)
	if runner != "" {
		return nil, refused("%s is still running workflows, and would write its records again; stop that first", runner)
	}
	if err != nil {
		return nil, err
	}
	probes, err := s.probeTraces(ctx)
	if err != nil {
		return nil, err
	}
	watchers, err := s.watcherTraces(ctx)
	return slices.Concat(traces, probes, watchers), err
}

// Cleanup removes every trace of cnoctl.
func (s *Session) Cleanup(ctx context.Context) error {
	if err := s.require(ctx, slices.Concat(access.Read(), access.Submit(), access.Cleanup())); err != nil {
		return err
	}
	return retry.OnError(retry.DefaultBackoff, store.Raced, func() error {
		traces, err := s.Traces(ctx)
		for _, trace := range traces {
			if err := trace.Remove(ctx); err != nil {
				return fmt.Errorf("removing %s: %w", trace.What, err)
			}
		}
		return err
	})
}
