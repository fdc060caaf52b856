package control

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/cnoctl/cnoctl/internal/addons"
	"github.com/cnoctl/cnoctl/internal/addons/api"
	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/sandbox/memory"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	rt "github.com/cnoctl/cnoctl/internal/workflow/store/storetest"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

// addonsCluster is plain Kubernetes in memory. Its operator makes a pass only when told to.
type addonsCluster struct {
	t       *testing.T
	store   *memory.Store
	release addons.Release
}

// withKinds adds discovery to a client in memory.
type withKinds struct {
	client.Client
	openShift bool
}

func (c withKinds) RESTMapper() meta.RESTMapper {
	mapper := meta.NewDefaultRESTMapper(nil)
	if c.openShift {
		mapper.Add(schema.GroupVersionKind{Group: "operator.openshift.io", Version: "v1", Kind: "Network"}, meta.RESTScopeRoot)
	}
	return mapper
}

func newAddonsCluster(t *testing.T, operatorFormat int) *addonsCluster {
	c := &addonsCluster{t: t, store: memory.New(kube.Scheme(), clock.RealClock{})}
	c.release = addons.ReleaseFrom(func(string) string { return "" })
	renewed := metav1.NewMicroTime(time.Now())
	lease := &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Namespace: names.AddonsNamespace, Name: names.AddonsLease},
		Spec:       coordinationv1.LeaseSpec{HolderIdentity: new("operator"), RenewTime: &renewed, LeaseDurationSeconds: new(int32(86400))},
	}
	if operatorFormat > 1 {
		lease.Annotations = map[string]string{
			"cnoctl.io/reads-format":       strconv.Itoa(operatorFormat),
			"cnoctl.io/reads-format-as-of": renewed.UTC().Format(metav1.RFC3339Micro),
		}
	}
	rt.Must(t, c.store.Client().Create(t.Context(), lease))
	return c
}

func (c *addonsCluster) session(live client.Client) *Session {
	return &Session{Cluster: cluster.New(withKinds{Client: live}, time.Now), config: &rest.Config{}}
}

func (c *addonsCluster) client(live client.Client) *addons.Client {
	return addons.NewClient(cluster.New(live, time.Now), addons.Platform{})
}

func (c *addonsCluster) view() *addons.View {
	v, err := c.client(c.store.Client()).Read(c.t.Context())
	rt.Must(c.t, err)
	return v
}

// write sets the spec, or deletes the object for an empty text.
func (c *addonsCluster) write(text string) {
	var spec *api.Spec
	if text != "" {
		rt.Must(c.t, json.Unmarshal([]byte(text), &spec))
	}
	_, err := c.client(c.store.Client()).WriteSpec(c.t.Context(), c.view(), spec)
	rt.Must(c.t, err)
}

func (c *addonsCluster) written() string {
	if c.view().Spec == nil {
		return ""
	}
	text, err := json.Marshal(c.view().Spec)
	rt.Must(c.t, err)
	return string(text)
}

func (c *addonsCluster) pass() { c.passThrough(c.store.Client()) }

func (c *addonsCluster) passThrough(live client.Client) {
	_, err := addons.NewReconciler(c.client(live), addons.Alone, c.release).Reconcile(c.t.Context(), reconcile.Request{})
	rt.Must(c.t, err)
}

// settle lets the operator work and every pod come up, and returns the DaemonSets' names.
func (c *addonsCluster) settle() (daemonSetNames []string) {
	c.pass()
	ctx, live := c.t.Context(), c.store.Client()
	var daemonSets appsv1.DaemonSetList
	var deployments appsv1.DeploymentList
	rt.Must(c.t, errors.Join(live.List(ctx, &daemonSets), live.List(ctx, &deployments)))
	for _, d := range daemonSets.Items {
		d.Status = appsv1.DaemonSetStatus{
			ObservedGeneration: d.Generation, DesiredNumberScheduled: 1, CurrentNumberScheduled: 1,
			UpdatedNumberScheduled: 1, NumberReady: 1, NumberAvailable: 1,
		}
		rt.Must(c.t, live.Status().Update(ctx, &d))
		daemonSetNames = append(daemonSetNames, d.Name)
	}
	for _, d := range deployments.Items {
		n := *d.Spec.Replicas
		d.Status = appsv1.DeploymentStatus{
			ObservedGeneration: d.Generation, Replicas: n, UpdatedReplicas: n, ReadyReplicas: n, AvailableReplicas: n,
		}
		rt.Must(c.t, live.Status().Update(ctx, &d))
	}
	c.pass()
	slices.Sort(daemonSetNames)
	return daemonSetNames
}

// begin applies one spec in full, and leaves the change to another rolling out.
func (c *addonsCluster) begin(from, to string) (id string, daemonSetsBefore []string) {
	c.write(from)
	daemonSetsBefore = c.settle()
	c.write(to)
	c.pass()
	w := c.view().Records.Running()
	if w == nil {
		c.t.Fatalf("no workflow is running from %s to %s", from, to)
	}
	return w.ID, daemonSetsBefore
}

func (c *addonsCluster) running() *RunningAddons {
	running, err := c.session(c.store.Client()).RunningAddons(c.t.Context())
	rt.Must(c.t, err)
	return running
}

func (c *addonsCluster) abort(live client.Client) error {
	running, err := c.session(live).RunningAddons(c.t.Context())
	if err != nil {
		return err
	}
	if running.Workflow.Record.Aborting() {
		return nil
	}
	back, err := running.WayBack()
	if err != nil {
		return err
	}
	return running.Abort(c.t.Context(), back)
}

func (c *addonsCluster) expectLast(id string, phase machine.Phase) {
	c.t.Helper()
	if w := c.view().Records.Current; w.ID != id || w.Phase != phase {
		c.t.Errorf("workflow %s is %s (%s), want %s %s", w.ID, w.Phase, w.Message, id, phase)
	}
}

const (
	justOVS   = `{"ovs":{}}`
	ovsMultus = `{"multus":{},"ovs":{}}`
)

func TestAnAbortOfAddonsGoesBackToTheEarlierSpec(t *testing.T) {
	const range6 = `{"kubeMacPool":{"rangeStart":"06:00:00:00:00:00","rangeEnd":"06:00:00:00:ff:ff"}}`
	for name, test := range map[string]struct{ from, to, restored string }{
		"an install":             {"", justOVS, ""},
		"a removed add-on":       {justOVS, `{"multus":{}}`, justOVS},
		"no default is spelt":    {`{"kubeMacPool":{}}`, `{"multus":{}}`, `{"kubeMacPool":{}}`},
		"defaults that linger":   {justOVS, `{"ovs":{},"nmstate":{},"kubeMacPool":{}}`, justOVS},
		"a range":                {range6, strings.ReplaceAll(range6, "06:", "0a:"), range6},
		"an unsafe way back":     {`{}`, `{"ovs":{},"imagePullPolicy":"Never"}`, `{"imagePullPolicy":"IfNotPresent"}`},
		"an add-on of another's": {justOVS, `{"multus":{},"macvtap":{}}`, `{"ovs":{},"macvtap":{}}`},
	} {
		t.Run(name, func(t *testing.T) {
			c := newAddonsCluster(t, machine.Version)
			id, before := c.begin(test.from, test.to)
			rt.Must(t, c.abort(c.store.Client()))
			after := c.settle()
			c.expectLast(id, machine.Aborted)
			if !slices.Equal(before, after) || c.written() != test.restored {
				t.Errorf("DaemonSets %v and spec %s, want %v and %s", after, c.written(), before, test.restored)
			}
		})
	}
}

func TestAnAbortOfAddonsIsFinishedByTheNextAfterDyingAtAnyWrite(t *testing.T) {
	for _, from := range []string{"", justOVS} {
		for allowed, died := 0, true; died; allowed++ {
			c := newAddonsCluster(t, machine.Version)
			id, before := c.begin(from, ovsMultus)
			writes := 0
			err := c.abort(c.store.Through(func(r memory.Request, serve func(*memory.Store) error) error {
				if counts := r.Kind.Kind == "ConfigMap" || r.Kind.Kind == api.Kind; counts && r.Writes() {
					writes++
				}
				if writes > allowed {
					return errors.New("dead")
				}
				return serve(c.store)
			}))
			died = err != nil
			if died != (allowed < 3) {
				t.Fatalf("after %d writes: %v", allowed, err)
			}
			if died {
				c.pass()
				rt.Must(t, c.abort(c.store.Client()))
			}
			after := c.settle()
			c.expectLast(id, machine.Aborted)
			if !slices.Equal(before, after) || c.written() != from {
				t.Errorf("after %d writes: DaemonSets %v and spec %s", allowed, after, c.written())
			}
		}
	}
}

func TestAnAbortBetweenTheOperatorsTwoReadsIsNotUndone(t *testing.T) {
	c := newAddonsCluster(t, machine.Version)
	id, _ := c.begin(justOVS, ovsMultus)
	aborted := false
	c.passThrough(c.store.Through(func(r memory.Request, serve func(*memory.Store) error) error {
		if r.Key.Name == names.AddonsRecord && !aborted {
			aborted = true
			rt.Must(t, c.abort(c.store.Client()))
		}
		return serve(c.store)
	}))
	c.settle()
	c.expectLast(id, machine.Aborted)
}

func TestAPausedAddonsWorkflowStandsAndKeepsAnEditWaiting(t *testing.T) {
	c := newAddonsCluster(t, machine.Version)
	id, _ := c.begin("", justOVS)
	rt.Must(t, c.running().Pause(t.Context()))
	c.write(ovsMultus)
	if got := c.settle(); len(got) != 1 {
		t.Errorf("DaemonSets %v while paused", got)
	}
	c.expectLast(id, machine.RollingOut)
	rt.Must(t, c.running().Resume(t.Context()))
	if got := c.settle(); len(got) != 2 || c.view().Records.Current.Phase != machine.Succeeded {
		t.Errorf("DaemonSets %v and phase %s after resume", got, c.view().Records.Current.Phase)
	}
}

func TestARefusedAbortOfAddonsWritesNothing(t *testing.T) {
	expectRefusal := func(c *addonsCluster, words string, act func() error) {
		t.Helper()
		before := fmt.Sprint(c.written(), c.view().Records.Current.Revision)
		err := act()
		text := fmt.Sprint(err)
		if refusal, is := errors.AsType[*Refused](err); is {
			text += strings.Join(refusal.Details, "")
		}
		if after := fmt.Sprint(c.written(), c.view().Records.Current.Revision); after != before || !strings.Contains(text, words) {
			t.Errorf("got %s, want %q; went from %s to %s", text, words, before, after)
		}
	}
	old := newAddonsCluster(t, 1)
	old.begin(justOVS, ovsMultus)
	expectRefusal(old, "reads only format 1", func() error { return old.abort(old.store.Client()) })
	if _, is := errors.AsType[*store.OldReaderError](old.running().Pause(t.Context())); !is {
		t.Error("an operator that would ignore a pause was given one")
	}

	edited := newAddonsCluster(t, machine.Version)
	edited.begin(justOVS, ovsMultus)
	shown := edited.running()
	back, err := shown.WayBack()
	rt.Must(t, err)
	edited.write(`{"linuxBridge":{}}`)
	expectRefusal(edited, "has changed since", func() error { return shown.Abort(t.Context(), back) })

	upgraded := newAddonsCluster(t, machine.Version)
	upgraded.write(justOVS)
	upgraded.settle()
	upgraded.release = addons.ReleaseFrom(func(name string) string { return map[string]string{"OVS_CNI_IMAGE": "ovs:2"}[name] })
	upgraded.pass()
	expectRefusal(upgraded, "earlier images", func() error { return upgraded.abort(upgraded.store.Client()) })
}

func TestTheAddonsAreSteeredOnlyWhileTheNetworkHasNoWorkflow(t *testing.T) {
	c := newAddonsCluster(t, machine.Version)
	expect := func(openShift, want bool, when string) {
		t.Helper()
		s := &Session{Cluster: cluster.New(withKinds{c.store.Client(), openShift}, time.Now)}
		if got, err := s.SteersAddons(t.Context()); err != nil || got != want {
			t.Errorf("%s: %v, %v", when, got, err)
		}
	}
	expect(false, true, "on plain Kubernetes")
	expect(true, false, "with no workflow")
	c.begin("", justOVS)
	expect(true, true, "with the add-ons' alone")
	records, err := store.NewStore(c.store.Client()).Open(t.Context())
	rt.Must(t, err)
	w, err := records.Next(migrations.Plan{Steps: []migrations.Step{{Spec: rt.Spec(1354)}}}, "admin", time.Now())
	rt.Must(t, err)
	rt.Must(t, records.Begin(t.Context(), w))
	expect(true, false, "with both")
}

func TestFollowingAddonsRidesOutALoginOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newAddonsCluster(t, machine.Version)
		ref := WorkflowRef{Addons: true}
		ref.ID, _ = c.begin("", justOVS)
		c.settle()
		back := time.Now().Add(5 * time.Minute)
		s := c.session(c.store.Through(func(_ memory.Request, serve func(*memory.Store) error) error {
			if time.Now().Before(back) {
				return apierrors.NewUnauthorized("")
			}
			return serve(c.store)
		}))
		ctx, stop := context.WithTimeout(t.Context(), time.Hour)
		defer stop()
		watcher := &followed{}
		st, err := s.Follow(ctx, Following{Workflow: ref, Until: Ended, Drive: true, Watcher: watcher})
		rt.Must(t, err)
		if st.Workflow.Phase != machine.Succeeded || !slices.ContainsFunc(watcher.troubles, apierrors.IsUnauthorized) {
			t.Errorf("ended as %s after %d troubles", st.Workflow.Phase, len(watcher.troubles))
		}
	})
}
