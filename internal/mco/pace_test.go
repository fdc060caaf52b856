package mco_test

import (
	"fmt"
	"testing"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/internal/mco/mcotest"
)

func TestThePaceComesFromTheNodesThatHaveFinished(t *testing.T) {
	// All times are minutes since the change was asked for. The workers' pool began at 10.
	minutes := func(n int) time.Duration { return time.Duration(n) * time.Minute }
	for _, tc := range []struct {
		name               string
		atOnce, now        int
		masters, workers   []int
		left, round, nodes int
	}{
		{name: "no evidence", atOnce: 1, now: 14},
		{name: "nodes that needed no reboot", atOnce: 1, now: 14, workers: []int{-500, -400}},
		{"the MCO's delay is no node's time", 1, 15, []int{4}, []int{15}, 55, 70, 2},
		{"time passes between nodes", 1, 22, []int{4}, []int{15, 20}, 48, 70, 3},
		{"an overdue node stops the clock", 1, 90, []int{4}, []int{15, 20}, 45, 70, 3},
		{"a pause is not repeated", 1, 205, []int{4}, []int{15, 20, 200, 205}, 40, 70, 5},
		{"four at once", 4, 16, []int{4}, []int{16, 16, 16, 16}, 12, 28, 5},
		{"a pool with no evidence borrows", 1, 12, []int{12}, nil, 142, 154, 1},
		{"the slowest pool sets the round", 12, 40, []int{40}, []int{15}, 0, 40, 2},
	} {
		c := mcotest.New(1, 12)
		toTargets(c)
		c.Pools["worker"].Spec.MaxUnavailable = new(intstr.FromInt(tc.atOnce))
		setWorkerCondition(c, mcfgv1.MachineConfigPoolUpdating, "", start.Add(minutes(10)))
		for pool, times := range map[string][]int{"master": tc.masters, "worker": tc.workers} {
			for i, at := range times {
				c.Update(pool, fmt.Sprintf("%s-%d", pool, i))
				c.SetReady(fmt.Sprintf("%s-%d", pool, i), true, start.Add(minutes(at)))
			}
		}
		equal(t, tc.name, observe(t, c).Pace(migrate, start, start.Add(minutes(tc.now))),
			mco.Pace{Left: minutes(tc.left), Round: minutes(tc.round), Nodes: tc.nodes})
	}
}

func TestAPoolThatWasHeldIsNotExpectedToBeHeldAgain(t *testing.T) {
	c := mcotest.New(1, 12)
	toTargets(c)
	began := start.Add(10 * time.Hour)
	setWorkerCondition(c, mcfgv1.MachineConfigPoolUpdating, "", began)
	c.Update("worker", "worker-0")
	c.SetReady("worker-0", true, began.Add(5*time.Minute))
	equal(t, "a further round", observe(t, c).Pace(migrate, start, began.Add(5*time.Minute)).Round, 90*time.Minute)
}
