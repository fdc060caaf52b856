// Package daytwo_test makes each change to a running network, and steers it,
// both natively and beside stock.
package daytwo_test

import (
	"slices"
	"strings"
	"testing"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
)

const (
	exitDone     = 0
	exitRefused  = 3
	exitUnderWay = 4

	pausedBy = "cnoctl.io/paused-by"
)

var suite h.Suite

func TestMain(m *testing.M) { suite.Main(m) }

// world is an installed cluster of one master and two workers, under either operator.
type world struct {
	*h.World
	t      testing.TB
	native bool
}

// A scenario starts from the steady cluster that the one before it left.
type scenario struct {
	name string
	run  func(world)
}

func native(t *testing.T, opts h.Options) world {
	opts.Cluster.OperatorConfig = &operv1.NetworkSpec{DisableMultiNetwork: new(true), DisableNetworkDiagnostics: true}
	return world{World: suite.New(t, opts), t: t, native: true}
}

func besideModel(t *testing.T, opts h.Options) world {
	w := world{World: suite.New(t, opts.BesideModel()), t: t}
	w.AwaitModel()
	return w
}

func inBothModes(t *testing.T, opts h.Options, scenarios ...scenario) {
	t.Run("native", func(t *testing.T) { chain(t, native(t, opts), scenarios...) })
	t.Run("stock", func(t *testing.T) { chain(t, besideModel(t, opts), scenarios...) })
}

func chain(t *testing.T, w world, scenarios ...scenario) {
	for _, s := range scenarios {
		passed := t.Run(s.name, func(t *testing.T) {
			w := world{World: w.World, t: t, native: w.native}
			w.ReportTo(t)
			s.run(w)
			h.Equal(t, "paused pools", w.pausedPools(), nil)
		})
		if !passed {
			return
		}
	}
}

// outcome is what a command prints with -o json.
type outcome struct {
	Kind           string
	RebootsPerNode int
	Workflow       struct{ Phase string }
}

func (w world) run(code int, line string) outcome {
	w.t.Helper()
	return h.Decode[outcome](w.t, w.Cnoctl(strings.Fields(line+" --yes -o json")...).Expect(code).Stdout)
}

// change runs a command to its end, and checks the reboots that it promised and those that it caused.
func (w world) change(line, kind string, reboots int) {
	w.t.Helper()
	expectReboots := w.countReboots()
	h.Equal(w.t, line, w.run(exitDone, line), outcome{Kind: kind, RebootsPerNode: reboots, Workflow: struct{ Phase string }{"Succeeded"}})
	expectReboots(reboots)
}

// rebootsFromNow returns a function that counts each node's reboots since this call.
func (w world) rebootsFromNow() func() map[string]int {
	before := w.Reboots()
	return func() map[string]int {
		since := w.Reboots()
		for node := range since {
			since[node] -= before[node]
		}
		return since
	}
}

// countReboots returns a check that every node has rebooted this often from now on, and that no more reboots are due.
func (w world) countReboots() func(want int) {
	since := w.rebootsFromNow()
	return func(want int) {
		w.t.Helper()
		w.awaitRest()
		h.Equal(w.t, "reboots", since(), map[string]int{"master-0": want, "worker-0": want, "worker-1": want})
	}
}

func (w world) awaitRest() {
	w.t.Helper()
	w.Eventually("the pools are at rest", func() bool { return w.PoolUpdated("master") && w.PoolUpdated("worker") })
}

// pausedPools lists each pool that is paused or bears our mark.
func (w world) pausedPools() (paused []string) {
	var pools mcfgv1.MachineConfigPoolList
	h.Must(w.t, w.Client.List(w.t.Context(), &pools))
	for _, pool := range pools.Items {
		if pool.Spec.Paused || pool.Annotations[pausedBy] != "" {
			paused = append(paused, pool.Name)
		}
	}
	slices.Sort(paused)
	return paused
}

func (w world) expectMachines(what string, hold func(sandbox.Machine) bool) {
	w.t.Helper()
	for node, machine := range w.Machines() {
		if !hold(machine) {
			w.t.Errorf("%s should %s, and runs %+v", node, what, machine)
		}
	}
}

func (w world) expectMTUs(pod, host int) {
	w.t.Helper()
	w.ExpectPodMTU(pod)
	for node, machine := range w.Machines() {
		h.Equal(w.t, "the host MTU of "+node, machine.Host, sandbox.MTU{Accepts: host, Sends: host})
	}
}

func (w world) appliedOVN() *operv1.OVNKubernetesConfig {
	return w.Applied().DefaultNetwork.OVNKubernetesConfig
}
