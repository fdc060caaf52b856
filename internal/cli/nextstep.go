package cli

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/cnoctl/cnoctl/internal/cli/command"
	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
)

// withNextStep explains the errors that can end any command: an interrupt, a lost connection, or a runner that is too old.
func (a *app) withNextStep(ctx context.Context, err error) error {
	if err == nil || command.Classify(err).ExitCode != command.ExitFailure {
		return err
	}
	if _, tooOld := errors.AsType[*store.OldReaderError](err); tooOld {
		return &control.Refused{Reason: err.Error()}
	}
	interrupted := ctx.Err() != nil && (errors.Is(err, context.Canceled) || errors.Is(err, context.Cause(ctx)))
	switch {
	case interrupted && a.connected:
		return errors.New("interrupted; see where things stand with: cnoctl status")
	case interrupted:
		return errors.New("interrupted")
	case apierrors.IsUnauthorized(err):
		return fmt.Errorf("%w\nThe token has ended, or the cluster's OAuth server is away. "+
			"Log in again, or use a kubeconfig with a client certificate, and run the command again", err)
	case a.connected && kube.Unreachable(err):
		return fmt.Errorf("%w\nOnce the cluster answers, see where things stand with: cnoctl status", err)
	}
	return err
}
