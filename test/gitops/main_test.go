// Package gitops_test runs changes under a sync, and tries the recipes in docs/tasks/gitops on them.
package gitops_test

import (
	"strings"
	"testing"

	h "github.com/cnoctl/cnoctl/test/harness"
)

const (
	exitDone     = 0
	exitFailure  = 1
	exitUnderWay = 4
)

var suite h.Suite

func TestMain(m *testing.M) { suite.Main(m) }

// world is an installed cluster of one master and one worker, under either operator.
type world struct {
	*h.World
	t      testing.TB
	native bool
}

func newWorld(t *testing.T, native bool) world {
	var opts h.Options
	opts.Cluster.Masters, opts.Cluster.Workers = 1, 1
	if native {
		return world{World: suite.New(t, opts), t: t, native: true}
	}
	w := world{World: suite.New(t, opts.BesideModel()), t: t}
	w.AwaitModel()
	return w
}

// A scenario starts from the steady cluster that the one before it left.
type scenario struct {
	name string
	run  func(world)
}

func inBothModes(t *testing.T, scenarios ...scenario) {
	for _, mode := range []string{"native", "stock"} {
		t.Run(mode, func(t *testing.T) {
			w := newWorld(t, mode == "native")
			for _, s := range scenarios {
				passed := t.Run(s.name, func(t *testing.T) {
					w.ReportTo(t)
					s.run(world{World: w.World, t: t, native: w.native})
				})
				if !passed {
					return
				}
			}
		})
	}
}

func (w world) run(line string) h.Result {
	w.t.Helper()
	return w.Cnoctl(strings.Fields(line + " --yes")...)
}

// settle lets the operator act on whatever has been written.
func (w world) settle() {
	w.t.Helper()
	if w.native {
		w.AwaitPass()
		return
	}
	w.Eventually("stock is idle", w.StockIdle)
}
