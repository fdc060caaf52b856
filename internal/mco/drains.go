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
	// lookAgain is how long an answer about a node's pods stands.
	lookAgain = 15 * time.Second
	// maxLookups is how many nodes are asked about in that time, however many drain.
	maxLookups    = 12
	lookupTimeout = 5 * time.Second
)

// drainLookup is what was found on one draining node.
type drainLookup struct {
	holds []Hold
	// forbidden is set if the user may not look.
	forbidden bool
	at        time.Time
}

// drainInspector finds the pods that hold drains up. They are too many to watch, so it asks, seldom.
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
				holds, err := d.holdsOn(ctx, n.name, budgets, now)
				if err != nil {
					holds = before[n.name].holds
				}
				d.recent[n.name] = drainLookup{holds, apierrors.IsForbidden(err), now}
			}
			n.drain = d.recent[n.name]
		}
	}
}

func (d *drainInspector) holdsOn(ctx context.Context, node string, budgets func() ([]policyv1.PodDisruptionBudget, error), now time.Time) ([]Hold, error) {
	all, err := budgets()
	if err != nil {
		return nil, err
	}
	var pods corev1.PodList
	if err := d.live.List(ctx, &pods, fromWatchCache(), client.MatchingFields{"spec.nodeName": node}); err != nil {
		return nil, err
	}
	return holdsAmong(pods.Items, all, now), nil
}

// fromWatchCache spares etcd a scan of every pod: the API server's cache has them indexed by node.
func fromWatchCache() client.ListOption {
	return &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}}
}

// explanation says what holds the drain; it is empty if nothing is known to.
func (l drainLookup) explanation() string {
	switch {
	case len(l.holds) > 0:
		return heldBy(l.holds)
	case l.forbidden:
		return "not examined: that takes list on pods and poddisruptionbudgets"
	}
	return ""
}

// explaining adds what holds a node's drain to a block about it.
func (b Block) explaining(n *node) *Block {
	if why := n.drain.explanation(); why != "" {
		b.Message += "; the drain of " + n.name + " is " + why
	}
	if len(n.drain.holds) > 0 {
		b.Next = n.drain.holds[0].Next()
	}
	return &b
}
