package mco

import (
	"context"
	"maps"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/names"
)

const (
	// lookAgain is how long the list of a node's pods is cached.
	lookAgain = 15 * time.Second
	// maxLookups is how many nodes are asked about in that time, however many drain.
	maxLookups    = 12
	lookupTimeout = 5 * time.Second
)

// drainLookup is what was found on one draining node.
type drainLookup struct {
	blockers []DrainBlocker
	// forbidden is set if the user may not look.
	forbidden bool
	at        time.Time
}

// drainInspector finds the pods that block drains. Pods are too many to watch, so it lists them, at a limited rate.
type drainInspector struct {
	live client.Reader
	now  func() time.Time

	mu     sync.Mutex
	recent map[string]drainLookup
}

// inspect fills in the first few draining nodes of each pool. It only explains a wait, so it never fails one.
func (d *drainInspector) inspect(ctx context.Context, pools []*pool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	ctx, stop := context.WithTimeout(ctx, lookupTimeout)
	defer stop()
	now, before := d.now(), maps.Clone(d.recent)
	maps.DeleteFunc(d.recent, func(_ string, l drainLookup) bool { return now.Sub(l.at) >= lookAgain })
	budgets := sync.OnceValues(func() ([]policyv1.PodDisruptionBudget, error) {
		var list policyv1.PodDisruptionBudgetList
		err := d.live.List(ctx, &list, fromWatchCache())
		return list.Items, err
	})
	for _, p := range pools {
		// A degraded node comes first: it is the one that a Block names.
		draining := append(
			filter(p.members, func(n *node) bool { return n.drainPending && n.degraded() }),
			filter(p.members, func(n *node) bool { return n.drainPending && !n.degraded() })...)
		for _, n := range draining[:min(len(draining), names.Shown)] {
			if _, known := d.recent[n.name]; !known && len(d.recent) < maxLookups {
				blockers, err := d.blockersOn(ctx, n.name, budgets, now)
				if err != nil {
					blockers = before[n.name].blockers
				}
				d.recent[n.name] = drainLookup{blockers: blockers, forbidden: apierrors.IsForbidden(err), at: now}
			}
			n.drain = d.recent[n.name]
		}
	}
}

type listBudgets func() ([]policyv1.PodDisruptionBudget, error)

func (d *drainInspector) blockersOn(ctx context.Context, node string, budgets listBudgets, now time.Time) ([]DrainBlocker, error) {
	all, err := budgets()
	if err != nil {
		return nil, err
	}
	var pods corev1.PodList
	if err := d.live.List(ctx, &pods, fromWatchCache(), client.MatchingFields{"spec.nodeName": node}); err != nil {
		return nil, err
	}
	return blockersAmong(pods.Items, all, now), nil
}

// fromWatchCache spares etcd a scan of every pod: the API server's cache has them indexed by node.
func fromWatchCache() client.ListOption {
	return &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}}
}

// explanation says what blocks the drain; it is empty if nothing is known to.
func (l drainLookup) explanation() string {
	switch {
	case len(l.blockers) > 0:
		return heldBy(l.blockers)
	case l.forbidden:
		return "not examined: that takes list on pods and poddisruptionbudgets"
	}
	return ""
}

// explaining adds what blocks a node's drain to a Block about that node.
func (b Block) explaining(n *node) *Block {
	if why := n.drain.explanation(); why != "" {
		b.Message += "; the drain of " + n.name + " is " + why
	}
	if len(n.drain.blockers) > 0 {
		b.Next = n.drain.blockers[0].Next()
	}
	return &b
}
