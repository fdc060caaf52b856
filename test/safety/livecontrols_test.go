package safety_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/sandbox/memory"
)

// verdict is a failer for a run that must fail.
type verdict struct{ text string }

func (*verdict) Helper() {}

func (v *verdict) Fatalf(format string, args ...any) {
	v.text, _, _ = strings.Cut(fmt.Sprintf(format, args...), "\n")
	panic(v)
}

// firstFailure returns what the observer first objects to, or nothing.
func firstFailure(play func(failer)) (text string) {
	v := &verdict{}
	defer func() {
		if cause := recover(); cause != nil && cause != any(v) {
			panic(cause)
		}
		text = v.text
	}()
	play(v)
	return ""
}

// Each control adds to the runner's writes what a faulty runner would have done.
func TestTheChecksOfALiveChangeBite(t *testing.T) {
	controls := []struct {
		name  string
		goal  liveGoal
		fault func(*world, memory.Request)
		want  string
	}{
		{"no caps in a fall", liveFall, rewritingSweeps("CAP", "", "0"), "packet loss"},
		{"no caps in a rise", liveRise, rewritingSweeps("CAP", "", "0"), "packet loss"},
		{"links that never fall", liveFall, rewritingSweeps("LINK", "", "0"), "packet loss"},
		{"caps that are never lifted", liveFall, rewritingSweeps("CAP", "0", "1300"), "left behind"},
		{"a release when the migration is dropped", liveFall, releaseEarly, "held"},
		{"batches too large", liveFall, restartAll, "batch"},
	}
	inBothModes(t, func(t *testing.T, m mode) {
		for _, c := range controls {
			got := firstFailure(func(t failer) {
				w := c.goal.install(t, m)
				// Sweeps that keep finding new pods to change would hold the barrier, and so hide the fault.
				w.busy = false
				w.fault = func(_ *process, r memory.Request, send func() error) error {
					err := send()
					if err == nil && r.Writes() {
						c.fault(w, r)
						w.observer.look("runner")
					}
					return err
				}
				w.cnoctl(c.goal.command)
			})
			if !strings.Contains(got, c.want) {
				t.Errorf("%s: the observer says %q, want %q", c.name, got, c.want)
			}
		}
	})
}

// rewritingSweeps changes a variable of each new sweep, if it has the old value or that is empty.
func rewritingSweeps(name, old, value string) func(*world, memory.Request) {
	return func(w *world, r memory.Request) {
		if r.Verb != "create" || r.Kind.Kind != "Pod" {
			return
		}
		pod := find[corev1.Pod](w.store, r.Key.Namespace, r.Key.Name)
		env := pod.Spec.Containers[0].Env
		if i := slices.IndexFunc(env, func(v corev1.EnvVar) bool { return v.Name == name && (old == "" || v.Value == old) }); i >= 0 {
			env[i].Value = value
			must(w.t, w.Client.Update(w.ctx, pod))
		}
	}
}

// releaseEarly takes the end of the migration in the spec for its end in the pools' targets.
func releaseEarly(w *world, _ memory.Request) {
	if w.Truths()["master-0"].Plugin == steady(1300) {
		pool := w.pool("worker")
		pool.Spec.Paused = false
		must(w.t, w.Client.Update(w.ctx, pool))
	}
}

func restartAll(w *world, r memory.Request) {
	if r.Verb == "delete" && r.Key.Namespace == ovnNamespace {
		must(w.t, w.Client.DeleteAllOf(w.ctx, &corev1.Pod{}, client.InNamespace(ovnNamespace)))
	}
}
