package safety_test

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	"github.com/cnoctl/cnoctl/internal/sandbox/memory"
	"github.com/cnoctl/cnoctl/internal/sandbox/sim"
)

const (
	// never is a delay that no test waits out, and horizon the longest that one does.
	never   = 10000 * time.Hour
	horizon = 100 * time.Hour
	// resync is how often the runner looks when nothing wakes it.
	resync = 11 * time.Minute
	// absence is the least that a process stays away. It outlasts the driver's patience with an old complaint.
	absence = 5 * time.Minute
	// mostTicks turns a run that never ends into a failure.
	mostTicks = 20000
)

var scheme = sync.OnceValues(sandbox.NewScheme)

// world is a simulated cluster with the product in it. One thing happens at a time, on a fake clock, so every run can be repeated.
type world struct {
	*sandbox.Cluster
	product
	t        failer
	ctx      context.Context
	clock    *clocktesting.FakePassiveClock
	loops    []*loop
	observer observer

	// fault may stand in for a request of the product's; it calls send to let it through.
	fault func(p *process, r memory.Request, send func() error) error
	// act has the runner work, after a command if there is one.
	act func(command)
	// woken is set while the runner has a change to look at, and away while it is not there to look.
	woken, away bool
	lastLook    time.Time
	// idleLooks counts the runner's timed looks since the last change.
	idleLooks int
	lastErr   error
	// olderRecords is the store as it was before the last write of the product's to applied-cluster.
	olderRecords *memory.Store
	servesOlder  bool
	story        []string
	// busy makes pods come and go whenever a Pod or a ConfigMap has changed, which churnDue notes.
	busy, churnDue bool
}

// loop is a simulator, which runs when something that it watches changes or a delay of its own ends.
type loop struct {
	*sim.Loop
	woken bool
	due   time.Time
}

// newWorld returns a cluster that awaits its network. By default it has one master and two workers, and the pod network alone.
func newWorld(t failer, m mode, opts sandbox.Options) *world {
	t.Helper()
	kinds, err := scheme()
	must(t, err)
	w := &world{t: t, ctx: context.Background(), clock: clocktesting.NewFakePassiveClock(time.Unix(1e9, 0)), woken: true}
	w.product = product{store: memory.New(kinds, w.clock), now: w.clock.Now, mode: m, release: "4.22.0", intercept: w.serve}
	w.act = w.actUndisturbed

	opts.Masters, opts.Workers = cmp.Or(opts.Masters, 1), cmp.Or(opts.Workers, 2)
	opts.RebootTime, opts.StockModel = sim.RealReboot, m == besideStock
	// Stock has no timers, so only an edit or our waking moves it.
	opts.Delays.StockResync, opts.Delays.StockRetry, opts.Delays.StockLease, opts.Delays.OperatorStall = never, never, never, 30*time.Minute
	opts.OperatorConfig = cmp.Or(opts.OperatorConfig.DeepCopy(), &operv1.NetworkSpec{})
	opts.OperatorConfig.DisableMultiNetwork, opts.OperatorConfig.DisableNetworkDiagnostics = new(true), true
	w.Cluster, err = sandbox.NewCluster(w.ctx, w.store.Client(), w.clock, opts)
	must(t, err)
	must(t, w.Client.Create(w.ctx, &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: operatorNamespace, Name: "network-node-identity"}, Data: map[string]string{"enabled": "false"},
	}))
	for _, l := range w.Loops() {
		w.loops = append(w.loops, &loop{Loop: l})
	}
	w.observer = observer{world: w, othersPause: map[string]bool{}}
	w.store.Changed = w.changed
	return w
}

// installed returns a cluster at rest, which the observer watches from now on.
func installed(t failer, m mode, opts sandbox.Options) *world {
	t.Helper()
	w := newWorld(t, m, opts)
	w.rest()
	w.observer.begin()
	return w
}

func withOVN(mtu uint32, ipsec operv1.IPsecMode) sandbox.Options {
	return sandbox.Options{OperatorConfig: &operv1.NetworkSpec{DefaultNetwork: operv1.DefaultNetworkDefinition{
		Type: operv1.NetworkTypeOVNKubernetes, OVNKubernetesConfig: &operv1.OVNKubernetesConfig{MTU: &mtu, IPsecConfig: &operv1.IPsecConfig{Mode: ipsec}},
	}}}
}

func (w *world) tell(format string, args ...any) {
	w.story = append(w.story, fmt.Sprintf("%s  ", w.clock.Now().UTC().Format(time.TimeOnly))+fmt.Sprintf(format, args...))
}

func (w *world) expect(holds bool, format string, args ...any) {
	if !holds {
		w.t.Helper()
		w.t.Fatalf("%s\nworkflow: %+v\nthe runner's last error: %v\n%s", fmt.Sprintf(format, args...),
			readRecords(w.store).current(), w.lastErr, strings.Join(w.story[max(0, len(w.story)-300):], "\n"))
	}
}

func (w *world) changed(before, after client.Object) {
	w.observer.changes = append(w.observer.changes, [2]client.Object{before, after})
	w.woken, w.idleLooks = true, 0
	if after == nil {
		before, after = nil, before
	}
	switch after.(type) {
	case *corev1.Pod, *corev1.ConfigMap:
		w.churnDue = w.busy
	}
	for _, l := range w.loops {
		for _, watch := range l.Watches {
			l.woken = l.woken || reflect.TypeOf(watch.Kind) == reflect.TypeOf(after) && (watch.Matters == nil || watch.Matters(before, after))
		}
	}
}

// serve answers a request of the product's, and has the observer look after each write.
func (w *world) serve(p *process, r memory.Request, serve func(*memory.Store) error) error {
	send := func() error {
		if !r.Writes() {
			if w.servesOlder && r.Key.Name == appliedName && w.olderRecords != nil {
				w.servesOlder = false
				return serve(w.olderRecords)
			}
			return serve(w.store)
		}
		if r.Key.Name == appliedName {
			w.olderRecords = w.store.Fork()
		}
		err := serve(w.store)
		w.observer.look(p.name)
		return err
	}
	if w.fault == nil {
		return send()
	}
	return w.fault(p, r, send)
}

func (w *world) actUndisturbed(c command) {
	w.t.Helper()
	if c != nil {
		err := w.try(c)
		w.expect(err == nil, "the command failed: %v", err)
	}
	w.lastErr = w.work(w.ctx)
}

// try runs a command in a new process.
func (w *world) try(c command) error { return c.run(w.ctx, w.start(commandName).cluster) }

// cnoctl runs a command that must succeed, and lets everything come to rest.
func (w *world) cnoctl(c command) {
	w.t.Helper()
	w.act(c)
	w.rest()
}

// wake is for after a switch was thrown, which no watch shows.
func (w *world) wake() {
	for _, l := range w.loops {
		l.woken = true
	}
	w.woken, w.idleLooks = true, 0
}

// simulate runs the simulators until none has work left at this instant.
func (w *world) simulate() {
	w.observer.look("the administrator")
	for busy, rounds := true, 0; busy; rounds++ {
		w.expect(rounds < 200, "the simulators never come to rest")
		if busy = false; w.churnDue {
			w.churnDue = false
			w.churn()
		}
		for _, l := range w.loops {
			if !l.woken && (l.due.IsZero() || l.due.After(w.clock.Now())) {
				continue
			}
			l.woken, busy = false, true
			due, err := l.Step(w.ctx)
			l.due, l.woken = due, l.woken || err != nil
			w.observer.look(string(l.Hop))
		}
	}
}

// nextDue is when the first of the simulators' delays ends; zero if none is running.
func (w *world) nextDue() (first time.Time) {
	for _, l := range w.loops {
		if !l.due.IsZero() && l.due.Sub(w.clock.Now()) < horizon && (first.IsZero() || l.due.Before(first)) {
			first = l.due
		}
	}
	return first
}

// moveOn takes the simulators, without the runner, to the end of their next delay. It reports whether there was one.
func (w *world) moveOn() bool {
	w.simulate()
	next := w.nextDue()
	if !next.IsZero() {
		w.clock.SetTime(next)
		w.simulate()
	}
	return !next.IsZero()
}

// letPass moves the clock on, which nothing else does on an idle cluster.
func (w *world) letPass(d time.Duration) {
	w.clock.SetTime(w.clock.Now().Add(d))
	w.lastLook = w.clock.Now()
}

// tick lets the next thing happen, and reports whether there was one.
func (w *world) tick() bool {
	w.simulate()
	next, look := w.nextDue(), w.lastLook.Add(resync)
	switch {
	case w.away:
		return w.moveOn()
	case w.woken:
	case next.IsZero() && w.idleLooks > 0:
		return false
	case next.IsZero() || look.Before(next):
		w.clock.SetTime(look)
		w.idleLooks++
	default:
		return w.moveOn()
	}
	w.lastLook = w.clock.Now()
	w.act(nil)
	w.woken = w.away || w.runner.dead
	return true
}

// rest runs everything until nothing more will happen. A runner that is away comes back when the cluster has done all it can without it.
func (w *world) rest() {
	w.t.Helper()
	w.wake()
	for ticks := 0; ; ticks++ {
		w.expect(ticks < mostTicks, "the cluster never comes to rest")
		if w.tick() {
			continue
		}
		if !w.away {
			break
		}
		w.letPass(absence)
		w.away, w.woken = false, true
	}
	w.observer.atRest()
}

func (w *world) loopOf(hop sim.Hop) *loop {
	return w.loops[slices.IndexFunc(w.loops, func(l *loop) bool { return l.Hop == hop })]
}

func (w *world) patch(obj client.Object, patch string) {
	w.t.Helper()
	must(w.t, w.Client.Patch(w.ctx, obj, client.RawPatch(types.MergePatchType, []byte(patch))))
	w.observer.look("the administrator")
}

func (w *world) operatorConfig() *operv1.Network { return find[operv1.Network](w.store, "", "cluster") }

// editSpec is an edit of the operator config by hand or from Git.
func (w *world) editSpec(spec string) { w.patch(w.operatorConfig(), `{"spec":`+spec+`}`) }

func (w *world) editOVN(config string) {
	w.editSpec(`{"defaultNetwork":{"ovnKubernetesConfig":` + config + `}}`)
}

func (w *world) condition(kind string) operv1.OperatorCondition {
	return conditionOf(w.operatorConfig(), kind)
}

func conditionOf(config *operv1.Network, kind string) operv1.OperatorCondition {
	for _, c := range config.Status.Conditions {
		if c.Type == kind {
			return c
		}
	}
	return operv1.OperatorCondition{}
}

func (w *world) pool(name string) *mcfgv1.MachineConfigPool {
	return find[mcfgv1.MachineConfigPool](w.store, "", name)
}

func (w *world) pools() []mcfgv1.MachineConfigPool {
	var list mcfgv1.MachineConfigPoolList
	must(w.t, w.Client.List(w.ctx, &list))
	return list.Items
}

// pausePool is an administrator's own pause, or its end.
func (w *world) pausePool(name string, paused bool) {
	w.observer.othersPause[name] = paused
	w.patch(w.pool(name), fmt.Sprintf(`{"spec":{"paused":%t}}`, paused))
}
