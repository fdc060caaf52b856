// Package safety_test interrupts and disturbs workflows in a cluster in memory, under the eye of an observer.
// See docs/development/safety.md.
//
// The observer's checks fail on these:
//
//   - invariant: one of the four rules is broken. The fourth is waived after an unrelated edit beside stock, which
//     rolls ovnkube-node at once.
//   - encryption: it is on while a node lacks host support.
//   - early success: a workflow ends while a machine does not run the applied spec, or causes a reboot or restart
//     afterwards.
//   - intent: the MTU, the migration or the IPsec mode changes before the record says Rendering.
//   - published: the cluster config's status names MTUs that ovnkube-config does not have yet.
//   - order: the record goes back to an earlier workflow, step or phase.
//   - rejected: a Rejected workflow has changed something.
//   - pause: someone else's pause is lifted, ours is left behind, or a paused workflow's pool runs.
//
// In a live change, also on these:
//
//   - held: a pool runs while the migration is published, or while its target has it.
//   - picked: the MCO gives a node another config for no other reason, or ever one with the migration.
//   - batch: a ready ovnkube-node pod is deleted beyond maxUnavailable.
//   - left behind: a workflow ends while a pod has another link MTU, or a cap.
//   - watchers: a node with capped pods has no watcher, or an agent outlasts the workflow.
//   - exposure: with nothing else going on, a new pod can lose packets before the agent reaches it.
//
// With a careless administrator, on these, which rest on the simulator's hidden truth:
//
//   - no return: pods are told to send more than a host or its switch port will carry, and that proof was not
//     skipped.
//   - false success: the change succeeds after a violation, or with IPsec failing on a node whose proof was not
//     skipped.
//   - progress: with no proof skipped, the workflow neither ends nor stands on a failed proof.
//
// The pods of a proof or a sweep do not count as writes, because a survey starts again after a crash. A crash that
// loses one is played to the end in one scenario, and in all with -exhaustive.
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
