//go:build realstock

package daytwo_test

import (
	"os"
	"testing"

	"k8s.io/apimachinery/pkg/util/version"

	h "github.com/cnoctl/cnoctl/test/harness"
)

func besideRealStock(t *testing.T, opts h.Options) world {
	cluster, _ := suite.NewOnRealStock(t, opts)
	return world{World: cluster, t: t}
}

// needRelease skips a test unless RELEASE lies between two releases, inclusive.
func needRelease(t testing.TB, first, last string) {
	t.Helper()
	release, err := version.ParseGeneric(os.Getenv("RELEASE"))
	h.Must(t, err)
	if release.LessThan(version.MustParseGeneric(first)) {
		t.Skipf("this needs release %s or later", first)
	}
	if last != "" && release.GreaterThan(version.MustParseGeneric(last)) {
		t.Skipf("this needs release %s or earlier", last)
	}
}

// from has a scenario skipped before a release.
func from(first string, run func(world)) func(world) {
	return func(w world) {
		needRelease(w.t, first, "")
		run(w)
	}
}

// TestRealStock chains its scenarios on one cluster, because a real install takes a minute.
func TestRealStock(t *testing.T) {
	chain(t, besideRealStock(t, h.Options{}),
		scenario{"subnets", from("4.17", moveSubnets)}, scenario{"expansion", from("4.13", expand)},
		scenario{"dual-stack", dualStack}, scenario{"single-stack", singleStack},
		scenario{"fewest-reboots", from("4.15", encryptInFewestReboots)})
}

func TestRealStockOnOpenShiftSDN(t *testing.T) {
	needRelease(t, "4.11", "4.16")
	chain(t, besideRealStock(t, onOpenShiftSDN()), scenario{"leave-sdn", leaveOpenShiftSDN})
}
