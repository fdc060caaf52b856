package control

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cnoctl/cnoctl/internal/addons"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/status"
)

// ownerMaxAge is how long a follower relies on one look at who runs the add-ons.
const ownerMaxAge = 10 * tick

var errEditReplaced = errors.New("another edit replaced this one before the operator saw it; see: cnoctl status")

// addonsFeed polls the add-ons' object and record. Only the operator advances their workflows.
type addonsFeed struct {
	session *Session
	ref     WorkflowRef

	// client is nil until the cluster has answered once.
	client      *addons.Client
	owner       addons.Owner
	ownerReadAt time.Time
	// interval starts short and grows to a tick, since most of these workflows are quick.
	interval time.Duration
}

func (f *addonsFeed) read(ctx context.Context) (_ *Status, err error) {
	if f.client == nil {
		if f.client, err = addons.Open(f.session.Cluster); err != nil {
			return nil, err
		}
	}
	v, err := f.client.Read(ctx)
	if err != nil {
		return nil, err
	}
	w, err := f.find(v)
	if err != nil {
		return nil, err
	}
	if err := f.refreshOwner(ctx); err != nil {
		return nil, err
	}
	found := addonsOf(f.client, v, f.owner)
	found.Workflow = addonsWorkflowOf(w)
	st := statusOfAddons(found)
	st.announced = w != nil && conditionsShow(v, w)
	if !found.OperatorRunning {
		st.Notes = found.Notes
	}
	return st, nil
}

func (f *addonsFeed) refreshOwner(ctx context.Context) error {
	now := f.session.Cluster.Now()
	if now.Sub(f.ownerReadAt) <= ownerMaxAge {
		return nil
	}
	owner, err := f.client.Owner(ctx)
	if err != nil {
		return err
	}
	f.owner, f.ownerReadAt = owner, now
	return nil
}

// find returns nil while the workflow has yet to start.
func (f *addonsFeed) find(v *addons.View) (*addons.Workflow, error) {
	ref := f.ref
	for _, w := range slices.Backward(v.Records.Workflows) {
		startedByEdit := ref.ID == "" && w.Sequence > ref.after && w.Basis == ref.specRevision
		if w.ID == ref.ID || startedByEdit {
			return w, nil
		}
	}
	switch {
	case v.Damage != nil:
		return nil, v.Damage
	case ref.ID != "":
		return nil, fmt.Errorf("workflow %q is %w", ref.ID, store.ErrNotOnRecord)
	case !v.Unserved && addons.SpecRevision(v.Object) != ref.specRevision:
		return nil, errEditReplaced
	}
	return nil, nil
}

// conditionsShow reports whether the object's conditions have caught up with a workflow, or never will.
func conditionsShow(v *addons.View, w *addons.Workflow) bool {
	if v.Object == nil || v.Records.Current.ID != w.ID {
		return true
	}
	current := v.Status.ObservedGeneration == v.Object.GetGeneration()
	return current && v.Status.Condition(status.WorkflowComplete).Reason == string(w.Phase)
}

func (*addonsFeed) outcome() (passed bool, failure error) { return true, nil }

func (f *addonsFeed) idle(ctx context.Context) {
	f.interval = min(max(f.interval*5/4, tick/8), tick)
	kube.Idle(ctx, nil, f.interval)
}
