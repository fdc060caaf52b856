package apply

import (
	"context"
	"fmt"
	"reflect"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/kube/workload"
	"github.com/cnoctl/cnoctl/machine"
)

// Pods are not cached, and on a large cluster a list of them is costly. So they are
// looked at only once a rollout has stood still, and ever less often while it does.
const (
	firstLook   = time.Second
	perPod      = 20 * time.Millisecond
	longestLook = time.Minute
)

// stuckFinder names the pod behind a workload that does not move.
type stuckFinder struct {
	lagging []workload.State
	pause   time.Duration
	due     time.Time
	found   *machine.Mark
}

func (f *stuckFinder) look(
	ctx context.Context, live client.Reader, now time.Time, lagging []workload.State,
) (*machine.Mark, error) {
	if len(lagging) == 0 {
		*f = stuckFinder{}
		return nil, nil
	}
	if !reflect.DeepEqual(lagging, f.lagging) {
		// The last finding is kept until the next look, so that Degraded does not flicker.
		f.lagging, f.pause = lagging, firstLook+perPod*time.Duration(lagging[0].Desired)
		if f.found == nil {
			f.due = now.Add(f.pause)
		}
	}
	if now.Before(f.due) {
		return f.found, nil
	}
	f.pause = min(2*f.pause, longestLook)
	f.due, f.found = now.Add(f.pause), nil
	for _, state := range lagging {
		var pods corev1.PodList
		fromWatchCache := &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}}
		err := live.List(ctx, &pods, fromWatchCache, client.InNamespace(state.Namespace), client.MatchingLabels(state.Selector))
		if err != nil {
			return nil, fmt.Errorf("listing the pods of %s: %w", state.Name, err)
		}
		f.found = workload.Stuck(state, pods.Items, now)
		if f.found != nil {
			break
		}
	}
	return f.found, nil
}

// NextLook is when a pass should run to look for a stuck pod; zero if none need.
func (a *Applier) NextLook() time.Time { return a.stuck.due }

// FindStuck names the pod that keeps one of the report's critical workloads from rolling out, or returns nil.
func (a *Applier) FindStuck(ctx context.Context, report *Report) (*machine.Mark, error) {
	return a.stuck.look(ctx, a.live, a.now(), report.Lagging(workload.State.Healthy))
}
