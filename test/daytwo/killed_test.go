package daytwo_test

import (
	"errors"
	"flag"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
)

var (
	kills    = flag.Int("kills", 4, "at how many writes of a migration to kill its runner")
	killSeed = flag.Uint64("kill-seed", 1, "chooses those writes")
)

// executioner stops a proxy's client at chosen writes, Leases and questions aside.
type executioner struct {
	mu     sync.Mutex
	writes int
	// applied has the chosen writes, counted from 1, and whether each is let through first.
	applied map[int]bool
	// The sender waits, from a value on stopped, until killed has one.
	stopped chan string
	killed  chan struct{}
}

func (e *executioner) hooks() sandbox.Hooks {
	hook := func(after bool) func(sandbox.Write) error {
		return func(write sandbox.Write) error {
			if write.IsLease() || strings.HasSuffix(write.Path, "reviews") {
				return nil
			}
			e.mu.Lock()
			defer e.mu.Unlock()
			if !after {
				e.writes++
			}
			if applied, chosen := e.applied[e.writes]; !chosen || applied != after {
				return nil
			}
			delete(e.applied, e.writes)
			e.stopped <- write.String()
			<-e.killed
			return errors.New("killed")
		}
	}
	return sandbox.Hooks{Before: hook(false), After: hook(true)}
}

// choose starts the count again, and picks among the first two thirds of the writes so far: how often progress is saved depends on timing.
func (e *executioner) choose() (chosen int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	order := rand.New(rand.NewPCG(*killSeed, 0)).Perm(e.writes * 2 / 3)
	for i, write := range order[:min(*kills, len(order))] {
		e.applied[write+1] = i%2 == 0
	}
	e.writes = 0
	return len(e.applied)
}

func TestAMigrationKilledAtSampledWritesEndsTheSame(t *testing.T) {
	operator, cnoctl := suite.Program(t, "cluster-network-operator"), suite.Program(t, "cnoctl")
	inBothModes(t, h.Options{Operator: h.Process(operator)}, scenario{"sample", func(w world) {
		e := &executioner{applied: map[int]bool{}, stopped: make(chan string, 1), killed: make(chan struct{})}
		defer close(e.killed)
		runner := w.CLIProxy
		if w.native {
			runner = w.OperatorProxy
		}
		runner.SetHooks(e.hooks())
		state := func() []any { return []any{w.Applied(), w.OVNConfig(), w.PodTemplates(), w.Machines()} }
		before := state()
		w.change("migrate mtu --to 1300", "MTUMigration", 2)

		expectReboots, chosen := w.countReboots(), e.choose()
		start := func() *h.Running {
			return h.Launch(w.t, nil, cnoctl, slices.Concat(strings.Fields("migrate mtu --to 1400 --yes --kubeconfig"), []string{w.CLIProxy.Kubeconfig})...)
		}
		cmd := start()
		for range chosen {
			w.Eventually("the next chosen write is made", func() bool { return len(e.stopped) > 0 })
			w.t.Log("killed at", <-e.stopped)
			if w.native {
				w.KillOperator()
				w.StartOperator()
			} else {
				cmd.Kill()
				cmd = start()
			}
			e.killed <- struct{}{}
		}
		cmd.Wait().Expect(exitDone)
		expectReboots(2)
		h.Equal(w.t, "the state after the way there and back", state(), before)
		h.Equal(w.t, "the ending", w.Journal()[0].Phase, "Succeeded")
	}})
}
