//go:build dataplane && linux

package dataplane_test

import (
	"fmt"
	"slices"
	"time"

	"github.com/vishvananda/netlink"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	"github.com/cnoctl/cnoctl/test/dataplane/cluster"
	h "github.com/cnoctl/cnoctl/test/harness"
	"github.com/cnoctl/cnoctl/test/lab"
)

const usualMTU, lowMTU = 1400, 1300

// countReboots returns a check of how often each node has rebooted since.
func (w world) countReboots() (expect func(int)) {
	before := w.Reboots()
	return func(want int) {
		w.T.Helper()
		for node, count := range w.Reboots() {
			h.Equal(w.T, "reboots of "+node, count-before[node], want)
		}
	}
}

func (w world) migrateMTU(to int) {
	from, expectReboots := w.podMTU(), w.countReboots()
	w.losslessly(fmt.Sprintf("pod MTU %d to %d", from, to), func() {
		w.Run(fmt.Sprint("migrate mtu --yes --to ", to)).Expect(0, "Succeeded")
	}).ExpectMet(w.T, cluster.Pods, lab.Steady(from), lab.Migrating(from, to), lab.Steady(to), lab.Steady(to))
	expectReboots(2)
}

func lowerMTU(w world) { w.migrateMTU(lowMTU) }

func raiseMTU(w world) {
	if w.podMTU() != lowMTU {
		lowerMTU(w)
	}
	w.migrateMTU(usualMTU)
}

func abortMTU(w world) {
	const to = 1350
	from := w.podMTU()
	w.losslessly("an aborted pod MTU migration", func() {
		// The round cannot end while the worker waits, still on the old MTU.
		w.HoldNode(cluster.Worker, sandbox.StagePicked)
		w.Run(fmt.Sprint("migrate mtu --yes --wait=false --to ", to)).Expect(0)
		w.Await("the master is prepared", 3*time.Minute, func() bool { return w.Machines()[cluster.Master].Migrating })
		w.AwaitTraffic()
		id, abort := w.Checkpoint().Place(), w.Start("abort --yes")
		w.Await("the abort begins", time.Minute, func() bool {
			return abort.Ended() || w.Pool("worker").Spec.Paused || w.Checkpoint().Place() != id
		})
		w.ReleaseNode(cluster.Worker)
		w.Finish(abort).Expect(0, "Aborted")
	}).ExpectMet(w.T, cluster.Pods, lab.Steady(from), lab.Migrating(from, to))
	h.Equal(w.T, "the pod MTU", w.podMTU(), from)
	w.expectQuiet("after the abort")
}

// mtuReport is the JSON of check mtu.
type mtuReport struct {
	Simulated bool
	Findings  []struct{ Cause string }
	Nodes     []struct {
		Name      string
		Host, Pod struct {
			MTU   int
			Paths []struct{ Carries int }
		}
	}
}

func checkMTU(w world) {
	check := func(code int) mtuReport {
		return h.Decode[mtuReport](w.T, w.Run("check mtu -o json").Expect(code).Stdout)
	}
	w.losslessly("check mtu", func() {
		report := check(0)
		h.Equal(w.T, "simulated, nodes, findings", []any{report.Simulated, len(report.Nodes), len(report.Findings)}, []any{false, 2, 0})
		for _, node := range report.Nodes {
			h.Equal(w.T, node.Name, fmt.Sprint(node.Host, node.Pod), fmt.Sprintf("{1500 [{1500}]} {%d [{%[1]d}]}", w.podMTU()))
		}
	})

	// The control, which also shows that the traffic can be lost: a switch port too small for a pod's packet in Geneve.
	h.Must(w.T, netlink.LinkSetMTU(lab.Named(cluster.Worker), w.podMTU()))
	defer func() { h.Must(w.T, netlink.LinkSetMTU(lab.Named(cluster.Worker), lab.FabricMTU)) }()
	report := check(3)
	if !slices.ContainsFunc(report.Findings, func(f struct{ Cause string }) bool { return f.Cause == "PathTooSmall" }) {
		w.T.Errorf("a narrow port was reported as %+v", report)
	}
	sum := w.UnderTraffic("control, a narrow switch port", func() { time.Sleep(time.Second) }).Total()
	if sum.Sent == 0 || sum.Lost != sum.Sent {
		w.T.Errorf("%s; want all lost", sum)
	}
}
