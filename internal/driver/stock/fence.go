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
	"github.com/cnoctl/cnoctl/phases"
)

// A fence is a token under spec.observedConfig, which stock copies to
// applied-cluster and otherwise ignores. Passes never overlap, so once the token
// is there, the pass that accepted the step has ended.
const fenceKey = "cnoctl.io/fence"

// needsFence reports whether a step changes anything that the operands do not plainly show.
func needsFence(t phases.Task) bool {
	changes, err := specdiff.Changes(t.Before(), t.Step().Spec)
	return err != nil || t.Workflow.Plan.Unchecked && t.Workflow.Step == 1 || slices.ContainsFunc(changes, func(c specdiff.Change) bool {
		shown := c.Field == config.MTUField(t.Step().Spec) || strings.HasPrefix(c.Field, "spec.migration.") || strings.HasSuffix(c.Field, ".ipsecConfig.mode")
		return !shown
	})
}

func (d *Driver) fenced(ctx context.Context, t phases.Task) (lag, error) {
	token := fmt.Sprintf("%s/%d", t.Workflow.ID, t.Workflow.Step)
	if !needsFence(t) || fenceOf(t.Applied) == token {
		return lag{}, nil
	}
	return lag{message: "the network operator to finish its pass"}, setFence(ctx, d.cluster, d.view, token)
}

func observedConfig(spec *operv1.NetworkSpec) map[string]json.RawMessage {
	var keys map[string]json.RawMessage
	if json.Unmarshal(spec.ObservedConfig.Raw, &keys) != nil || keys == nil {
		return map[string]json.RawMessage{}
	}
	return keys
}

func fenceOf(spec *operv1.NetworkSpec) string {
	return strings.Trim(string(observedConfig(spec)[fenceKey]), `"`)
}

// removeFence takes our token out of the operator config, if one is there.
func removeFence(ctx context.Context, c *cluster.Cluster, view *cluster.View) error {
	return setFence(ctx, c, view, "")
}

func setFence(ctx context.Context, c *cluster.Cluster, view *cluster.View, token string) (err error) {
	if fenceOf(&view.Operator.Spec) == token {
		return nil
	}
	spec := view.Operator.Spec.DeepCopy()
	keys := observedConfig(spec)
	delete(keys, fenceKey)
	if token != "" {
		if keys[fenceKey], err = json.Marshal(token); err != nil {
			return err
		}
	}
	spec.ObservedConfig.Raw = nil
	if len(keys) > 0 {
		if spec.ObservedConfig.Raw, err = json.Marshal(keys); err != nil {
			return err
		}
	}
	err = c.EditOperatorConfig(ctx, view, spec)
	if cluster.Denied(err) {
		return fenceDenied{err}
	}
	return err
}

// fenceDenied is the API server's refusal to set or remove the fence.
type fenceDenied struct{ error }

// afterFenceError fails a step whose fence is denied. Other errors are retried.
func afterFenceError(err error) (phases.Result, error) {
	if denial, denied := errors.AsType[fenceDenied](err); denied {
		return phases.Result{Failed: true, Message: "the API server refused a write of spec.observedConfig: " + denial.Error()}, nil
	}
	return phases.Result{}, err
}
