package cli

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/cnoctl/cnoctl/internal/cli/command"
	"github.com/cnoctl/cnoctl/internal/kube"
)

// withNextStep says what to do about an interrupt or a lost connection, which can end any request of any command.
func (a *app) withNextStep(ctx context.Context, err error) error {
	if err == nil || command.Classify(err).ExitCode != command.ExitFailure {
		return err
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
