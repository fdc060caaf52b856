package workload

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestRolledOutNeedsFreshCountsAndNoOldPod(t *testing.T) {
	meta := metav1.ObjectMeta{Generation: 2}
	daemons := func(observed int64, desired, updated, available int32) State {
		return OfDaemonSet(&appsv1.DaemonSet{ObjectMeta: meta, Status: appsv1.DaemonSetStatus{
			ObservedGeneration: observed, DesiredNumberScheduled: desired, UpdatedNumberScheduled: updated, NumberAvailable: available,
		}})
	}
	surging := OfDeployment(&appsv1.Deployment{ObjectMeta: meta, Status: appsv1.DeploymentStatus{
		ObservedGeneration: 2, Replicas: 2, UpdatedReplicas: 1, AvailableReplicas: 1,
	}})
	for name, c := range map[string]struct {
		state              State
		current, rolledOut bool
	}{
		"done":                   {daemons(2, 6, 6, 6), true, true},
		"counts of an old spec":  {daemons(1, 6, 6, 6), false, false},
		"halfway":                {daemons(2, 6, 3, 6), false, false},
		"a node reboots":         {daemons(2, 6, 6, 5), true, false},
		"wants no pods":          {daemons(2, 0, 0, 0), true, true},
		"only the old pod is up": {surging, false, false},
	} {
		if c.state.Current() != c.current || c.state.RolledOut() != c.rolledOut {
			t.Errorf("%s: current %v, rolled out %v", name, c.state.Current(), c.state.RolledOut())
		}
	}
}

func TestALargeRolloutIsSavedAFewTimes(t *testing.T) {
	keys := map[string]bool{}
	for updated := range int32(500) {
		_, key := Describe([]State{{Observed: true, Desired: 500, Updated: updated}})
		keys[key] = true
	}
	if len(keys) != buckets {
		t.Errorf("%d keys, want %d", len(keys), buckets)
	}
}

func TestDescribeNamesThreeAtMost(t *testing.T) {
	s := State{Kind: "DaemonSet", Namespace: "n", Name: "a", Observed: true, Desired: 6, Updated: 6, Available: 5}
	stale := s
	stale.Observed = false
	got, _ := Describe([]State{s, stale, s, s, s})
	if want := "DaemonSet n/a (5/6 available), DaemonSet n/a (0/6 updated), DaemonSet n/a (5/6 available), and 2 more"; got != want {
		t.Errorf("got %s", got)
	}
}
