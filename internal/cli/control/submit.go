package control

import (
	"context"
	"errors"
	"slices"

	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/client-go/util/retry"

	"github.com/cnoctl/cnoctl/internal/access"
	"github.com/cnoctl/cnoctl/internal/checks/preflight"
	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/workflow"
	"github.com/cnoctl/cnoctl/internal/workflow/proofs"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
)

// Submit records a confirmed proposal as an approved workflow; nil if it needs none.
// The cluster is read afresh, since the question may have stood on the screen for hours.
func (s *Session) Submit(ctx context.Context, confirmed *Proposal) (w *store.Workflow, err error) {
	user := s.whoAmI(ctx)
	err = retry.OnError(retry.DefaultBackoff, store.Raced, func() error {
		w, err = s.submit(ctx, confirmed, user)
		return err
	})
	return w, err
}

func (s *Session) submit(ctx context.Context, confirmed *Proposal, user string) (*store.Workflow, error) {
	p, err := s.Propose(ctx, confirmed.change)
	if err != nil {
		return nil, err
	}
	if err := samePlan(confirmed, p); err != nil {
		return nil, err
	}
	if p.Running != nil {
		return p.Running, nil
	}
	if p.Obstacles != nil {
		return nil, p.Obstacles
	}
	// Our operator would edit the cluster config on the user's behalf, so the user needs that permission.
	if p.editsClusterConfig() {
		if err := s.require(ctx, []access.Rule{access.EditClusterConfig()}); err != nil {
			return nil, err
		}
	}
	if err := s.writeDirect(ctx, p); err != nil {
		return nil, err
	}
	if p.Plan.Len() == 0 {
		return nil, nil
	}
	return s.begin(ctx, p, user)
}

func samePlan(confirmed, fresh *Proposal) error {
	before, err1 := store.Digest(confirmed.Plan)
	after, err2 := store.Digest(fresh.Plan)
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	if before != after || !slices.Equal(proofs.Names(confirmed.Plan), proofs.Names(fresh.Plan)) {
		return errChanged()
	}
	return nil
}

func errChanged() error {
	return refused("the cluster has changed since the plan was shown; run the command again").over(names.CauseClusterChanged)
}

func (s *Session) begin(ctx context.Context, p *Proposal, user string) (*store.Workflow, error) {
	run := s.runner(p.view)
	if err := run.CloseOrphan(ctx); err != nil {
		return nil, err
	}
	w, err := p.view.Records.Next(p.Plan, user, s.Cluster.Now())
	if err != nil {
		return nil, err
	}
	w.Origin = p.change.Origin
	w.Approve("")
	w.Reschedule(p.Schedule)
	s.noteConsent(w, p.change, user)
	if p.change.IgnoreBudgets {
		preflight.IgnoreBudgets(&w.Plan)
	}
	proofs.Skip(w, p.change.SkipProofs, user, s.Cluster.Now())
	w.Standing = p.view.DegradedMessage()
	if p.change.PauseAfterStep {
		w.PauseBetweenSteps()
	}
	return w, run.Replace(ctx, w)
}

func (s *Session) runner(view *cluster.View) *workflow.Network {
	return workflow.ForNetwork(s.Cluster, view, nil)
}

// whoAmI asks the API server, which before Kubernetes 1.28 cannot say.
func (s *Session) whoAmI(ctx context.Context) string {
	if s.User != "" {
		return s.User
	}
	review := &authenticationv1.SelfSubjectReview{}
	if err := s.Cluster.Live.Create(ctx, review); err != nil {
		return "cnoctl"
	}
	return review.Status.UserInfo.Username + " with cnoctl"
}
