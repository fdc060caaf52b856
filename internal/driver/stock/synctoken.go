package stock

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/specdiff"
	"github.com/cnoctl/cnoctl/migrations"
	"github.com/cnoctl/cnoctl/phases"
)

// A sync token is a value under spec.observedConfig, which stock copies to applied-cluster
// and otherwise ignores. Stock's passes never overlap, so once the token is there, the pass
// that accepted the step has ended. The key is a released name, and so stays as it is.
const syncTokenKey = "cnoctl.io/fence"

// needsSyncToken reports whether a step may change anything that the operands do not plainly show.
func needsSyncToken(t phases.Task) bool {
	hadNoRecord := t.Workflow.Plan.Unchecked && t.Workflow.Step == 1
	if hadNoRecord || t.Step().Takes(migrations.DropRecord) {
		return true
	}
	changes, err := specdiff.Changes(t.Before(), t.Step().Spec)
	if err != nil {
		return true
	}
	return slices.ContainsFunc(changes, func(c specdiff.Change) bool {
		shownByOperands := c.Field == config.MTUField(t.Step().Spec) ||
			strings.HasPrefix(c.Field, "spec.migration.") ||
			strings.HasSuffix(c.Field, ".ipsecConfig.mode")
		return !shownByOperands
	})
}

// passEnded writes the sync token, and waits for stock to copy it.
func (d *Driver) passEnded(ctx context.Context, t phases.Task) (lag, error) {
	token := fmt.Sprintf("%s/%d", t.Workflow.ID, t.Workflow.Step)
	if !needsSyncToken(t) || syncTokenOf(t.Applied) == token {
		return lag{}, nil
	}
	return lag{message: "the network operator to finish acting on the change"}, setSyncToken(ctx, d.cluster, d.view, token)
}

func observedConfig(spec *operv1.NetworkSpec) map[string]json.RawMessage {
	var keys map[string]json.RawMessage
	err := json.Unmarshal(spec.ObservedConfig.Raw, &keys)
	isObject := err == nil && keys != nil
	if !isObject {
		return map[string]json.RawMessage{}
	}
	return keys
}

func syncTokenOf(spec *operv1.NetworkSpec) string {
	return strings.Trim(string(observedConfig(spec)[syncTokenKey]), `"`)
}

// removeSyncToken takes our token out of the operator config, if one is there.
func removeSyncToken(ctx context.Context, c *cluster.Cluster, view *cluster.View) error {
	return setSyncToken(ctx, c, view, "")
}

func setSyncToken(ctx context.Context, c *cluster.Cluster, view *cluster.View, token string) (err error) {
	if syncTokenOf(&view.Operator.Spec) == token {
		return nil
	}
	spec := view.Operator.Spec.DeepCopy()
	keys := observedConfig(spec)
	delete(keys, syncTokenKey)
	if token != "" {
		keys[syncTokenKey], err = json.Marshal(token)
		if err != nil {
			return err
		}
	}
	spec.ObservedConfig.Raw = nil
	if len(keys) > 0 {
		spec.ObservedConfig.Raw, err = json.Marshal(keys)
		if err != nil {
			return err
		}
	}
	err = c.EditOperatorConfig(ctx, view, spec)
	if cluster.Denied(err) {
		return syncTokenDenied{err}
	}
	return err
}

// syncTokenDenied is the API server's refusal to set or remove the sync token.
type syncTokenDenied struct{ error }

// afterSyncTokenError fails a step whose sync token is denied. Other errors are retried.
func afterSyncTokenError(err error) (phases.Result, error) {
	if denial, denied := errors.AsType[syncTokenDenied](err); denied {
		return failed("the API server refused a write of spec.observedConfig: " + denial.Error()), nil
	}
	return phases.Result{}, err
}
