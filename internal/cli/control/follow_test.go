package control

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/driver/stock"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/sandbox/memory"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	rt "github.com/cnoctl/cnoctl/internal/workflow/store/storetest"
	"github.com/cnoctl/cnoctl/migrations"
)

// followed is a workflow in memory, a runner that only reports, and the watcher of both. It runs on synctest's clock.
type followed struct {
	stock.Backend
	t     *testing.T
	store *memory.Store
	// answer serves each request of the follower.
	answer  func(serve func(*memory.Store) error) error
	watch   func(context.Context) error
	passErr error

	shown, watches     int
	troubles, failures []error
}

func newFollowed(t *testing.T) *followed {
	f := &followed{t: t, store: memory.New(kube.Scheme(), clock.RealClock{}), watch: func(context.Context) error { return nil }}
	f.answer = func(serve func(*memory.Store) error) error { return serve(f.store) }
	rt.Must(t, f.store.Client().Create(t.Context(), &operv1.Network{ObjectMeta: metav1.ObjectMeta{Name: names.Singleton}}))
	records := f.records()
	w, err := records.Next(migrations.Plan{Steps: []migrations.Step{{Spec: rt.Spec(1354)}}}, "admin", time.Now())
	rt.Must(t, err)
	rt.Must(t, records.Begin(t.Context(), w))
	return f
}

func (f *followed) records() *store.NetworkRecords {
	records, err := store.NewStore(f.store.Client()).Open(f.t.Context())
	rt.Must(f.t, err)
	return records
}

func (f *followed) endInAMinute() {
	timer := time.AfterFunc(time.Minute, func() {
		records := f.records()
		rt.Must(f.t, records.Current.Supersede("ended", time.Now()))
		rt.Must(f.t, records.Save(f.t.Context()))
	})
	f.t.Cleanup(func() { timer.Stop() })
}

func (f *followed) Drive(_ context.Context, _ *cluster.Cluster, _ *rest.Config, _ *kube.Signal, passed func(error)) error {
	passed(f.passErr)
	return nil
}

func (f *followed) Show(*Status)      { f.shown++ }
func (f *followed) Trouble(err error) { f.troubles = append(f.troubles, err) }

func (f *followed) Failing(err error) {
	if err != nil {
		f.failures = append(f.failures, err)
	}
}

func (f *followed) follow() (*Status, error) {
	live := f.store.Through(func(_ memory.Request, serve func(*memory.Store) error) error { return f.answer(serve) })
	s := &Session{Cluster: cluster.New(live, time.Now), config: &rest.Config{}, backend: f}
	ctx, stop := context.WithTimeout(f.t.Context(), time.Hour)
	defer stop()
	following := Following{Workflow: WorkflowRef{ID: f.records().Current.ID}, Until: Ended, Drive: true, Watcher: f}
	return s.follow(ctx, following, func(ctx context.Context) (*cluster.Cluster, *kube.Signal, error) {
		f.watches++
		return s.Cluster, &kube.Signal{}, f.watch(ctx)
	})
}

func (f *followed) expectEnd() {
	f.t.Helper()
	if st, err := f.follow(); err != nil || !Ended(st) {
		f.t.Fatalf("it did not follow to the end: %v", err)
	}
}

var errDenied = apierrors.NewForbidden(schema.GroupResource{Resource: "networks"}, "cluster", errors.New("denied"))

func TestAFailingPassNeitherHidesTheStatusNorOutlastsTheWorkflow(t *testing.T) {
	for _, failure := range []error{apierrors.NewInternalError(errors.New("etcd")), fmt.Errorf("%w: %w", stock.ErrUnpublished, errDenied)} {
		synctest.Test(t, func(t *testing.T) {
			f := newFollowed(t)
			f.passErr = failure
			f.endInAMinute()
			f.expectEnd()
			if f.shown < 10 || len(f.troubles) > 0 || !slices.Contains(f.failures, failure) {
				t.Errorf("%v: shown %d times, troubles %v, %d failures", failure, f.shown, f.troubles, len(f.failures))
			}
		})
	}
}

func TestARefusedWriteEndsTheCommandWithTheStatus(t *testing.T) {
	for _, failure := range []error{errDenied, apierrors.NewInvalid(schema.GroupKind{Kind: "Network"}, "cluster", nil)} {
		synctest.Test(t, func(t *testing.T) {
			f := newFollowed(t)
			f.passErr = failure
			if st, err := f.follow(); !errors.Is(err, failure) || st == nil || f.shown == 0 {
				t.Errorf("got %v after %d showings, want %v", err, f.shown, failure)
			}
		})
	}
}

func TestALongOAuthOutageIsRiddenOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFollowed(t)
		back := time.Now().Add(45 * time.Minute)
		f.answer = func(serve func(*memory.Store) error) error {
			if time.Now().Before(back) {
				return apierrors.NewUnauthorized("")
			}
			return serve(f.store)
		}
		f.endInAMinute()
		f.expectEnd()
		if !slices.ContainsFunc(f.troubles, apierrors.IsUnauthorized) {
			t.Error("the outage was not told")
		}
	})
}

func TestWatchesThatNeverStartAreToldAndHideNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFollowed(t)
		f.watch = func(ctx context.Context) error {
			<-ctx.Done()
			return ctx.Err()
		}
		f.endInAMinute()
		f.expectEnd()
		if !slices.Contains(f.failures, errNoWatches) {
			t.Errorf("told %v", f.failures)
		}
	})
}

func TestARestoreOfEtcdStartsTheWatchesAfresh(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFollowed(t)
		later := f.store.Fork()
		journal, err := kube.Find[corev1.ConfigMap](t.Context(), later.Client(), names.Namespace, names.JournalConfigMap)
		rt.Must(t, err)
		journal.Labels = map[string]string{"written": "after-the-backup"}
		rt.Must(t, later.Client().Update(t.Context(), journal))
		restore := time.Now().Add(10 * time.Second)
		f.answer = func(serve func(*memory.Store) error) error {
			if time.Now().Before(restore) {
				return serve(later)
			}
			return serve(f.store)
		}
		f.endInAMinute()
		f.expectEnd()
		if f.watches != 2 || len(f.troubles) > 0 || !slices.Contains(f.failures, cluster.ErrRestored) {
			t.Errorf("%d starts of the watches, troubles %v, failures %v", f.watches, f.troubles, f.failures)
		}
	})
}

func TestLeavingOpenShiftSDNWithATokenGetsOneWarning(t *testing.T) {
	token, certificate := &rest.Config{BearerToken: "sha256~x"}, &rest.Config{TLSClientConfig: rest.TLSClientConfig{CertFile: "admin.crt"}}
	for _, c := range []struct {
		config   *rest.Config
		byHand   bool
		warnings int
	}{{token, true, 1}, {token, false, 0}, {certificate, true, 0}} {
		s, plan := &Session{config: c.config}, migrations.Plan{Steps: []migrations.Step{{}, {ManualReboot: c.byHand}}}
		s.warnOfToken(&plan)
		s.warnOfToken(&plan)
		if len(plan.Warnings) != c.warnings {
			t.Errorf("%+v: %q", c, plan.Warnings)
		}
	}
}
