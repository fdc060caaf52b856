package mco_test

import (
	"fmt"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/cnoctl/cnoctl/internal/mco/mcotest"
)

func TestTheLastRolloutGivesTheTimeOfANode(t *testing.T) {
	// The times are the minutes at which the four workers came back.
	for _, tc := range []struct {
		name         string
		atOnce, want int
		back         []int
		joinedThen   bool
	}{
		{name: "one at a time, with a pause", atOnce: 1, back: []int{0, 9, 18, 600}, want: 9},
		{name: "two at a time", atOnce: 2, back: []int{0, 1, 12, 13}, want: 12},
		{name: "all came up together", atOnce: 1, back: []int{0, 0, 0, 0}},
		{name: "unrelated reboots", atOnce: 1, back: []int{0, 1000, 3000, 9000}},
		{name: "they only joined", atOnce: 1, back: []int{0, 9, 18, 27}, joinedThen: true},
	} {
		c := mcotest.New(1, 4)
		c.Pools["worker"].Spec.MaxUnavailable = new(intstr.FromInt(tc.atOnce))
		for i, at := range tc.back {
			name := fmt.Sprint("worker-", i)
			c.SetReady(name, true, start.Add(time.Duration(at)*time.Minute))
			c.Nodes[name].CreationTimestamp.Time = start.AddDate(0, -1, 0)
			if tc.joinedThen {
				c.Nodes[name].CreationTimestamp.Time = start
			}
		}
		equal(t, tc.name, observe(t, c).LastNodeTime(), time.Duration(tc.want)*time.Minute)
	}
}
