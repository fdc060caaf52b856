package control

import (
	"context"
	"errors"
	"fmt"

	operv1 "github.com/openshift/api/operator/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/retry"

	"github.com/cnoctl/cnoctl/internal/access"
	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/machine"
)

// trial is what the API server says of a plan's edits, when they are sent as dry runs.
type trial struct {
	blocker *machine.Mark
	warning string
}

// tryWrites sends the edits as dry runs: RBAC says nothing of admission webhooks, nor a version of which fields exist.
func (s *Session) tryWrites(ctx context.Context, p *Proposal) (trial, error) {
	specs, err := s.backend.Writes(p.view, p.Plan)
	if err != nil {
		return trial{}, err
	}
	var outcome trial
	for i, spec := range specs {
		err := s.tryWrite(ctx, p.view, spec)
		if err == nil {
			continue
		}
		if !cluster.Denied(err) {
			return trial{}, err
		}
		lacksPermission, reviewErr := s.lacksPermissionToEdit(ctx, p, err)
		if reviewErr != nil {
			return trial{}, reviewErr
		}
		if lacksPermission {
			return trial{warning: "you may not make these edits, so the API server was not asked whether it would take them"}, nil
		}
		judged := judgeDenial(i+1, err)
		if judged.blocker != nil {
			return judged, nil
		}
		if outcome.warning == "" {
			outcome = judged
		}
	}
	return outcome, nil
}

// tryWrite sends one edit as a dry run. After a conflict it reads the Network objects again.
func (s *Session) tryWrite(ctx context.Context, view *cluster.View, spec *operv1.NetworkSpec) error {
	stale := false
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		if stale {
			fresh, err := s.Cluster.ReadConfig(ctx)
			if err != nil {
				return err
			}
			view = fresh
		}
		stale = true
		return s.Cluster.TryEdit(ctx, view, spec)
	})
}

// lacksPermissionToEdit tells RBAC's refusal from a webhook's. Anyone who may read may see a plan.
func (s *Session) lacksPermissionToEdit(ctx context.Context, p *Proposal, denial error) (bool, error) {
	if !apierrors.IsForbidden(denial) {
		return false, nil
	}
	rules := access.Submit()
	if p.editsClusterConfig() {
		rules = append(rules, access.EditClusterConfig())
	}
	missing, err := access.Missing(ctx, s.Cluster.Live, rules)
	return len(missing) > 0, err
}

// judgeDenial weighs the API server's refusal of a step's edit. The schema is the same whenever an edit
// is sent, but a later step's is tried out of turn, and a policy may well allow it in its turn.
func judgeDenial(step int, denial error) trial {
	if unknown, is := errors.AsType[*cluster.UnknownFieldsError](denial); is {
		return trial{blocker: &machine.Mark{
			Cause:   names.CauseUnknownField,
			Message: fmt.Sprintf("step %d cannot be written: %v", step, unknown),
			Next:    "upgrade to a release that has it (oc adm upgrade), or leave it out",
		}}
	}
	if step > 1 {
		return trial{warning: fmt.Sprintf("the API server would refuse the edit of step %d if it came now, "+
			"and the workflow stops there if it does so then: %v", step, innermost(denial))}
	}
	return trial{blocker: &machine.Mark{
		Cause:   names.CauseEditDenied,
		Message: fmt.Sprintf("the API server refuses the first edit: %v", innermost(denial)),
		Next:    "ask whoever owns that webhook or policy; on a managed cluster, that is the provider",
	}}
}
