package control

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
)

// fleetWidth is how many clusters are read at once. Each may hold a list of all its nodes.
const fleetWidth = 32

// Fleet is where several clusters stand. Its JSON form is promised.
type Fleet struct {
	Clusters []Member `json:"clusters"`
}

// Member is one cluster of a fleet. It has either a Status or an Error.
type Member struct {
	Context string  `json:"context"`
	State   Verdict `json:"state"`
	Error   string  `json:"error,omitempty"`
	Status  *Status `json:"status,omitempty"`
}

// ReadStatus gives the Overview of the cluster that a context of the kubeconfig names.
type ReadStatus func(ctx context.Context, name string) (*Status, error)

// ReadFleet reads clusters side by side, and keeps their order. Each has until limit from when its turn comes.
func ReadFleet(ctx context.Context, contexts []string, limit time.Duration, read ReadStatus) (*Fleet, error) {
	fleet := &Fleet{Clusters: make([]Member, len(contexts))}
	var group errgroup.Group
	group.SetLimit(fleetWidth)
	for i, name := range contexts {
		group.Go(func() error {
			if ctx.Err() == nil {
				fleet.Clusters[i] = readMember(ctx, name, limit, read)
			}
			return ctx.Err()
		})
	}
	return fleet, group.Wait()
}

// readMember does not wait for read to give up, since no context ends a credential plugin that hangs.
func readMember(ctx context.Context, name string, limit time.Duration, read ReadStatus) Member {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	answer := make(chan Member, 1)
	go func() {
		st, err := read(ctx, name)
		if err == nil || ctx.Err() == nil {
			answer <- memberOf(name, st, err)
		}
	}()
	select {
	case member := <-answer:
		return member
	case <-ctx.Done():
		return Member{Context: name, State: Unreachable, Error: fmt.Sprintf("no full answer within %s", limit)}
	}
}

func memberOf(name string, st *Status, err error) Member {
	if err == nil {
		return Member{Context: name, State: st.Verdict, Status: st}
	}
	member := Member{Context: name, State: Unreadable, Error: err.Error()}
	if _, away := errors.AsType[*unreachableError](err); away || kube.Unreachable(err) {
		member.State = Unreachable
	}
	if refusal, is := errors.AsType[*Refused](err); is && len(refusal.Details) > 0 {
		member.Error += " " + names.Few(refusal.Details)
	}
	if apierrors.IsUnauthorized(err) {
		member.Error += "; log in to this cluster again"
	}
	return member
}

func (wf *Workflow) underWay() bool { return wf != nil && !wf.Phase.Ended() }

// Foremost is the workflow to show where there is room for one: the network's, unless the add-ons' matters more. It may be nil.
func (st *Status) Foremost() *Workflow {
	if st.Addons == nil || st.Workflow.HasBlock() {
		return st.Workflow
	}
	if st.Addons.Workflow.HasBlock() || st.Addons.UnderWay() && !st.Workflow.underWay() {
		return st.Addons.Workflow
	}
	return st.Workflow
}

// Unread counts the clusters that have no status.
func (f *Fleet) Unread() (count int) {
	for _, member := range f.Clusters {
		if member.Status == nil {
			count++
		}
	}
	return count
}

// NeedsPerson reports whether any cluster needs one, or could not be read and so may.
func (f *Fleet) NeedsPerson() bool {
	return slices.ContainsFunc(f.Clusters, func(m Member) bool { return m.State.NeedsPerson() })
}
