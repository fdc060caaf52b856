// Package safety_test interrupts and disturbs workflows in a cluster in memory, under the eye of an observer.
// See docs/safety.md.
package safety_test

import (
	"flag"
	"runtime/debug"
	"testing"

	"github.com/go-logr/logr"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

var exhaustive = flag.Bool("exhaustive", false, "also follow a crash with a long absence, and an abort, from every write to the end")

func TestMain(m *testing.M) {
	ctrllog.SetLogger(logr.Discard())
	// A check that fails inside one of the product's retries would be logged as a panic.
	utilruntime.PanicHandlers = nil
	// The heap is small and nearly all garbage.
	debug.SetGCPercent(1600)
	// The command line overrides these.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "20", "rapid.nofailfile": "true"} {
		utilruntime.Must(flag.Set(name, value))
	}
	m.Run()
}

// failer is a testing.T or a rapid.T.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// mode says which operator runs the cluster.
type mode string

const (
	native      mode = "native"
	besideStock mode = "stock"
)

func inBothModes(t *testing.T, test func(*testing.T, mode)) {
	t.Parallel()
	for _, m := range []mode{native, besideStock} {
		t.Run(string(m), func(t *testing.T) {
			t.Parallel()
			test(t, m)
		})
	}
}
