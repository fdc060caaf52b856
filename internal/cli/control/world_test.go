package control_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operv1 "github.com/openshift/api/operator/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/driver/stock"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/sandbox"
	"github.com/cnoctl/cnoctl/internal/sandbox/memory"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/internal/workflow/store/storetest"
	"github.com/cnoctl/cnoctl/machine"
)

// never is a delay that no test waits out, and horizon the longest that one does.
const never, horizon = 10000 * time.Hour, time.Hour

// passLimit is more passes than any workflow here needs.
const passLimit = 200

// world is a simulated stock cluster in memory, with pods of MTU 1400. Nothing moves in it unless a test says so.
type world struct {
	*control.Session
	t       *testing.T
	ctx     context.Context
	store   *memory.Store
	clock   *clocktesting.FakePassiveClock
	sandbox *sandbox.Cluster
	// runner is the process that makes the passes.
	runner *cluster.Cluster
	// before sees each of the session's requests first, and an error from it is the answer.
	before func(memory.Request) error
	// readOnly makes the user one who may not write.
	readOnly bool
}

func newWorld(t *testing.T) *world {
	t.Helper()
	return newWorldOf(t, &operv1.NetworkSpec{DisableMultiNetwork: new(true), DisableNetworkDiagnostics: true})
}

func newWorldOf(t *testing.T, spec *operv1.NetworkSpec) *world {
	t.Helper()
	scheme, err := sandbox.NewScheme()
	storetest.Must(t, err)
	w := &world{t: t, ctx: t.Context(), clock: clocktesting.NewFakePassiveClock(storetest.Now())}
	w.before = func(memory.Request) error { return nil }
	w.store = memory.New(scheme, w.clock)
	opts := sandbox.Options{Masters: 1, Workers: 2, RebootTime: time.Minute, StockModel: true}
	opts.Delays.StockResync, opts.Delays.StockRetry, opts.Delays.StockLease = never, never, never
	opts.OperatorConfig = spec
	w.sandbox, err = sandbox.NewCluster(w.ctx, w.store.Client(), w.clock, opts)
	w.must(err)
	w.simulate()

	live := w.store.Through(func(r memory.Request, serve func(*memory.Store) error) error {
		if err := w.before(r); err != nil {
			return err
		}
		return serve(w.store)
	})
	w.Session, err = control.Attach(w.ctx, cluster.New(user{live, w}, w.clock.Now), &rest.Config{Host: "memory"})
	w.must(err)
	return w
}

func (w *world) must(err error) {
	w.t.Helper()
	storetest.Must(w.t, err)
}

// simulate lets the stock operator, the MCO and the nodes work until none has anything left to do.
func (w *world) simulate() {
	w.t.Helper()
	for range 2000 {
		before := w.store.Revision()
		next, failed := w.clock.Now().Add(horizon), false
		for _, loop := range w.sandbox.Loops() {
			due, err := loop.Step(w.ctx)
			failed = failed || err != nil
			if !due.IsZero() && due.Before(next) {
				next = due
			}
		}
		switch {
		case failed || w.store.Revision() != before:
		case next.Sub(w.clock.Now()) < horizon:
			w.clock.SetTime(next)
		default:
			return
		}
	}
	w.t.Fatal("the simulators never come to rest")
}

// pass advances the workflow as a runner would, as far as it goes while the cluster stands still.
func (w *world) pass() {
	w.t.Helper()
	if w.runner == nil {
		w.runner = cluster.New(w.store.Client(), w.clock.Now)
	}
	w.must(stock.Pass(w.ctx, w.runner, nil))
}

func (w *world) records() *store.NetworkRecords {
	w.t.Helper()
	records, err := store.NewStore(w.store.Client()).Open(w.ctx)
	w.must(err)
	return records
}

// workflow is the newest one on record.
func (w *world) workflow() *store.Workflow { return w.records().Current }

func (w *world) propose(change control.Change) *control.Proposal {
	w.t.Helper()
	p, err := w.Propose(w.ctx, change)
	w.must(err)
	return p
}

// start submits a change, and returns its workflow's ID.
func (w *world) start(change control.Change) string {
	w.t.Helper()
	started, err := w.Submit(w.ctx, w.propose(change))
	w.must(err)
	return started.ID
}

// finish runs the workflow to its end.
func (w *world) finish() machine.Phase {
	w.t.Helper()
	for range passLimit {
		w.pass()
		if phase := w.workflow().Phase; phase.Ended() {
			return phase
		}
		w.simulate()
	}
	w.t.Fatalf("the workflow never ends: %s", w.workflow().Message)
	return ""
}

// editByHand patches the operator config's spec, and lets stock apply it.
func (w *world) editByHand(spec string) {
	w.t.Helper()
	config := &operv1.Network{}
	config.Name = names.Singleton
	w.must(w.store.Client().Patch(w.ctx, config, client.RawPatch(types.MergePatchType, []byte(`{"spec":`+spec+`}`))))
	w.simulate()
}

func (w *world) pausedPools() (paused int) {
	var pools mcfgv1.MachineConfigPoolList
	w.must(w.store.Client().List(w.ctx, &pools))
	for i := range pools.Items {
		if pools.Items[i].Spec.Paused {
			paused++
		}
	}
	return paused
}

// writesNothing fails the test if anything is stored while do runs.
func (w *world) writesNothing(do func()) {
	w.t.Helper()
	before := w.store.Revision()
	do()
	if w.store.Revision() != before {
		w.t.Error("something was written")
	}
}

func (w *world) expectRefusal(err error, words string) {
	w.t.Helper()
	refused, ok := errors.AsType[*control.Refused](err)
	if !ok {
		w.t.Fatalf("got %v, want a refusal with %q", err, words)
	}
	if text := refused.Reason + strings.Join(refused.Details, "\n"); !strings.Contains(text, words) {
		w.t.Errorf("the refusal %q lacks %q", text, words)
	}
}

// user answers discovery, and the reviews that an API server stores nothing for.
type user struct {
	client.Client
	world *world
}

func (user) RESTMapper() meta.RESTMapper {
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(operv1.GroupVersion.WithKind("Network"), meta.RESTScopeRoot)
	return mapper
}

func (u user) Create(ctx context.Context, obj client.Object, opts ...client.CreateOption) error {
	switch review := obj.(type) {
	case *authorizationv1.SelfSubjectAccessReview:
		verb := review.Spec.ResourceAttributes.Verb
		reads := verb == "get" || verb == "list" || verb == "watch"
		review.Status.Allowed = reads || !u.world.readOnly
	case *authenticationv1.SelfSubjectReview:
		review.Status.UserInfo.Username = "alice"
	default:
		return u.Client.Create(ctx, obj, opts...)
	}
	return nil
}

func mtu(to uint32) control.Change { return control.Change{Edit: control.SetPodMTU(to)} }

func gateway(local bool) control.Change { return control.Change{Edit: control.SetGatewayMode(local)} }
