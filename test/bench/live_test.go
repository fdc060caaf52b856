package bench_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/driver/operands"
	"github.com/cnoctl/cnoctl/internal/operator"
	"github.com/cnoctl/cnoctl/internal/release"
	"github.com/cnoctl/cnoctl/internal/sandbox"
	"github.com/cnoctl/cnoctl/internal/sandbox/memory"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/status"
	h "github.com/cnoctl/cnoctl/test/harness"
)

// lifelike are the delays of a real cluster. A node's twelve minutes include its drain, which favours the ordinary way.
func lifelike(noticing time.Duration) sandbox.Delays {
	const controller = 5 * time.Second
	return sandbox.Delays{
		Reboot: 12 * time.Minute, Drain: time.Millisecond, Daemon: time.Millisecond,
		Operator: controller, OperatorPaused: noticing, OperatorStall: 30 * time.Minute,
		Template: time.Second, Render: controller, NodeController: controller,
		Workloads: time.Second, PodStart: 30 * time.Second, Agent: 5 * time.Second, Watcher: time.Second / 2,
	}
}

// BenchmarkLiveMTU times a change of the pods' MTU on 120 nodes, both ways, on the simulator's clock.
func BenchmarkLiveMTU(b *testing.B) {
	// The MCO takes up to this long to notice each edit while the master pool is paused.
	for _, noticing := range []time.Duration{15 * time.Minute, 5 * time.Second} {
		b.Run(fmt.Sprint("noticing=", noticing), func(b *testing.B) {
			for b.Loop() {
				ordinary, live := newSimulation(b, lifelike(noticing)), newSimulation(b, lifelike(noticing))
				slow := ordinary.change(control.Change{Edit: control.SetPodMTU(1300)}, 1300, 2)
				b.ReportMetric(slow.Minutes(), "ordinary-min")
				for _, way := range []struct {
					name string
					to   uint32
				}{{"down", 1300}, {"up", 1400}} {
					began := live.clock.Now()
					quick := live.change(control.Change{Edit: control.SetPodMTU(way.to), Live: true}, int(way.to), 0)
					b.ReportMetric(quick.Minutes(), way.name+"-min")
					b.ReportMetric(live.LastPodChange().Sub(began).Minutes(), way.name+"-last-pod-min")
					b.ReportMetric(float64(slow)/float64(quick), way.name+"-times-sooner")
				}
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

// simulation is our operator on a cluster in memory. Its passes take no time.
type simulation struct {
	*sandbox.Cluster
	b        *testing.B
	ctx      context.Context
	clock    *clocktesting.FakePassiveClock
	store    *memory.Store
	operator *operator.Reconciler
}

// newSimulation returns an installed cluster, in which eleven workers and one master may be away: a tenth of the nodes.
func newSimulation(b *testing.B, delays sandbox.Delays) *simulation {
	scheme, err := sandbox.NewScheme()
	h.Must(b, err)
	s := &simulation{b: b, ctx: b.Context(), clock: clocktesting.NewFakePassiveClock(time.Unix(1e9, 0))}
	s.store = memory.New(scheme, s.clock)
	podNetworkAlone := &operv1.NetworkSpec{DisableMultiNetwork: new(true), DisableNetworkDiagnostics: true}
	s.Cluster, err = sandbox.NewCluster(s.ctx, s.store.Client(), s.clock, sandbox.Options{
		Masters: 3, Workers: 117, Delays: delays, OperatorConfig: podNetworkAlone,
	})
	h.Must(b, err)
	workers := &mcfgv1.MachineConfigPool{ObjectMeta: metav1.ObjectMeta{Name: "worker"}}
	h.Must(b, s.Client.Patch(s.ctx, workers, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"maxUnavailable":"10%"}}`))))

	own, cached := s.connect(), memory.Informers(s.store.Client())
	own.Cached = cached
	applier := operands.NewApplier(own)
	applier.Watch(cached, func() {})
	metrics, err := status.NewMetrics(prometheus.NewRegistry())
	h.Must(b, err)
	version := release.From(func(string) string { return "" })
	version.Version = "4.22.0"
	s.operator = operator.NewReconciler(own, applier, version, metrics)
	s.finishWorkflow()
	return s
}

func (s *simulation) connect() *cluster.Cluster {
	return cluster.New(memory.AsAdmin(s.store.Client()), s.clock.Now)
}

// change returns how long it is from the command to the end of its workflow, proofs included.
func (s *simulation) change(change control.Change, mtu, reboots int) time.Duration {
	began := s.clock.Now()
	session, err := control.Attach(s.ctx, s.connect(), &rest.Config{Host: "memory"})
	h.Must(s.b, err)
	proposal, err := session.Propose(s.ctx, change)
	h.Must(s.b, err)
	_, err = session.Submit(s.ctx, proposal)
	h.Must(s.b, err)
	s.finishWorkflow()
	for node, count := range s.Reboots() {
		h.Equal(s.b, "reboots of "+node, count, reboots)
	}
	h.Equal(s.b, "violations and pods left behind", fmt.Sprint(s.Violations(), s.LeftBehind(mtu)), "[] []")
	return s.clock.Since(began)
}

// settle runs the simulators until they have nothing left to do at this instant, and returns when they next will.
func (s *simulation) settle() time.Time {
	for {
		before := s.store.Revision()
		next, err := s.Step(s.ctx)
		if h.Must(s.b, err); s.store.Revision() == before {
			return next
		}
	}
}

// finishWorkflow gives the operator a pass after every change, and when it has asked for one, but at most one a second on its timer.
func (s *simulation) finishWorkflow() {
	var look time.Time
	seen, deadline := 0, s.clock.Now().Add(12*time.Hour)
	for s.clock.Now().Before(deadline) {
		next := s.settle()
		switch {
		case s.store.Revision() != seen || !look.After(s.clock.Now()):
			seen = s.store.Revision()
			result, err := s.operator.Reconcile(s.ctx, reconcile.Request{})
			h.Must(s.b, err)
			look = s.clock.Now().Add(max(result.RequeueAfter, time.Second))
			if s.store.Revision() != seen && s.hasEnded() {
				return
			}
		case next.IsZero() || look.Before(next):
			s.clock.SetTime(look)
		default:
			s.clock.SetTime(next)
		}
	}
	s.b.Fatal("the workflow has not ended in twelve hours")
}

func (s *simulation) hasEnded() bool {
	view, err := s.connect().Read(s.ctx)
	h.Must(s.b, err)
	last := view.Records.Current
	if last == nil || !last.Phase.Ended() {
		return false
	}
	h.Equal(s.b, "the ending", last.Phase, machine.Succeeded)
	return true
}
