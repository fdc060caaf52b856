package operands

import "testing"

func TestRolloutOrderFollowsFromTheLiveWorkloads(t *testing.T) {
	const older, release, newer, single, dual = "4.21.0", "4.22.0", "4.23.0", "single-stack", "dual-stack"
	done := func(release, family string) workloadState {
		return workloadState{exists: true, rolledOut: true, release: release, family: family}
	}
	rolling := func(release, family string) workloadState {
		return workloadState{exists: true, release: release, family: family}
	}
	for name, c := range map[string]struct {
		node, controlPlane, prePuller workloadState
		want                          Order
	}{
		"an install has no order":                {},
		"nor has a cluster at rest":              {node: done(release, single), controlPlane: done(release, single)},
		"nor versions that cannot be compared":   {node: done("latest", single), controlPlane: done("latest", single)},
		"an upgrade pulls first":                 {done(older, single), done(older, single), workloadState{}, Order{true, true, true}},
		"and waits for the pull":                 {done(older, single), done(older, single), rolling(release, ""), Order{true, true, true}},
		"then rolls the nodes":                   {done(older, single), done(older, single), done(release, ""), Order{false, true, true}},
		"while the control plane waits":          {rolling(release, single), done(older, single), done(release, ""), Order{holdControlPlane: true}},
		"which goes last":                        {done(release, single), done(older, single), workloadState{}, Order{}},
		"a downgrade starts with it":             {done(newer, single), rolling(release, single), workloadState{}, Order{holdNode: true}},
		"and pulls next":                         {done(newer, single), done(release, single), workloadState{}, Order{holdNode: true, prePull: true}},
		"a stack change starts with it too":      {done(older, dual), done(older, dual), workloadState{}, Order{holdNode: true}},
		"waits for it":                           {done(release, dual), rolling(release, single), workloadState{}, Order{holdNode: true}},
		"and only then reaches the nodes":        {done(release, dual), done(release, single), workloadState{}, Order{}},
		"a reboot holds no control plane update": {rolling(release, single), done(release, single), workloadState{}, Order{}},
	} {
		if got := orderOf(c.node, c.controlPlane, c.prePuller, release, single); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}
