package mco_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/internal/mco/mcotest"
	"github.com/cnoctl/cnoctl/internal/sandbox"
)

// spy records the reads made through it and can fail one.
type spy struct {
	client.Reader
	reads  []string
	failAt int
}

var errOutage = errors.New("connection refused")

func (s *spy) record(what string) error {
	s.reads = append(s.reads, what)
	if len(s.reads) == s.failAt {
		return errOutage
	}
	return nil
}

func (s *spy) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	return errors.Join(s.record(key.Name), s.Reader.Get(ctx, key, obj, opts...))
}

func (s *spy) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	return errors.Join(s.record(fmt.Sprintf("%T", list)), s.Reader.List(ctx, list, opts...))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestObserveReadsInTheOrderAChangeTravels(t *testing.T) {
	c := mcotest.New(1, 1)
	from := &spy{Reader: c}
	_, err := mco.NewObserver(c).Observe(t.Context(), from)
	must(t, err)
	equal(t, "reads", from.reads, []string{"cluster", "machine-config-controller",
		"*v1.PartialObjectMetadataList", "*v1.MachineConfigPoolList", "*v1.NodeList"})
}

func TestBodiesAreFetchedOnlyWhenNeededAndOnlyOnce(t *testing.T) {
	c := mcotest.New(3, 0)
	delete(c.Pools, "worker") // its rendered config stays, unused
	original := c.Target("master")
	c.PutConfig(mcotest.Config("00-master", "master", mcotest.Content{}))
	live := &spy{Reader: c}
	o := mco.NewObserver(live)
	expect := func(when string, names ...string) {
		t.Helper()
		live.reads = nil
		_, err := o.Observe(t.Context(), c)
		must(t, err)
		slices.Sort(live.reads)
		equal(t, "fetched "+when, live.reads, names)
	}
	expect("at first", "00-master", original)
	expect("when nothing changed")
	c.PutConfig(mcotest.Config("00-master", "master", unrelated))
	expect("after an edit", "00-master")
	c.Configs["00-master"].UID = "another"
	expect("after a replacement", "00-master")
	c.Render(unrelated)
	c.Roll()
	expect("after a roll", c.Target("master"))
	c.Annotate("master-0", original, original, "Done")
	expect("after its digest was dropped", original)
}

func TestUserIPsecReadsNoNodeAndForgetsNoBody(t *testing.T) {
	c := mcotest.New(1, 1)
	live := &spy{Reader: c}
	o := mco.NewObserver(live)
	_, err := o.Observe(t.Context(), c)
	must(t, err)
	for _, role := range []string{"master", "worker"} {
		mc := mcotest.Config("99-own-"+role, role, mcotest.Content{})
		mc.Annotations = map[string]string{"user-ipsec-machine-config": "true"}
		c.PutConfig(mc)
		from := &spy{Reader: c}
		live.reads = nil

		supplied, err := o.UserIPsec(t.Context(), from)
		must(t, err)
		_, err = o.Observe(t.Context(), c)
		must(t, err)

		equal(t, "supplied", supplied, role == "worker")
		equal(t, "reads", from.reads, []string{"*v1.PartialObjectMetadataList"})
		equal(t, "bodies fetched", live.reads, []string{mc.Name})
	}
}

func TestTargetNewerThanTheCacheIsFetched(t *testing.T) {
	live, cached := mcotest.New(1, 1), mcotest.New(1, 1)
	toNodes(live)
	toNodes(cached)
	delete(cached.Configs, cached.Target("worker"))
	s, err := mco.NewObserver(live).Observe(t.Context(), cached)
	must(t, err)
	want{}.check(t, s.Reached(migrate, after(0)))
}

func TestOutageAtAnyReadIsAnErrorThatPasses(t *testing.T) {
	c := mcotest.New(1, 1)
	toNodes(c)
	for failAt := 1; failAt <= 7; failAt++ {
		reader := &spy{Reader: c, failAt: failAt}
		o := mco.NewObserver(reader)
		if _, err := o.Observe(t.Context(), reader); !errors.Is(err, errOutage) {
			t.Fatalf("outage at read %d: error = %v", failAt, err)
		}
		s, err := o.Observe(t.Context(), reader)
		must(t, err)
		want{}.check(t, s.Finished(migrate, after(0)))
	}
}

func TestConcurrentObservationsKeepTheirOwnViews(t *testing.T) {
	migrated, behind := mcotest.New(1, 1), mcotest.New(1, 1)
	toNodes(migrated)
	toTargets(behind)
	o := mco.NewObserver(migrated)
	var wg sync.WaitGroup
	for _, from := range []*cluster{migrated, behind, migrated, behind} {
		wg.Go(func() {
			for range 50 {
				s, err := o.Observe(t.Context(), from)
				if err != nil || s.Reached(migrate, after(0)).Done != (from == migrated) {
					t.Errorf("wrong verdict, or error %v", err)
				}
			}
		})
	}
	wg.Wait()
}

func TestAPIServerWithoutAnMCOHasNoPools(t *testing.T) {
	scheme := runtime.NewScheme()
	must(t, errors.Join(corev1.AddToScheme(scheme), configv1.Install(scheme), mcfgv1.Install(scheme), operatorv1.Install(scheme)))
	server, err := sandbox.StartServer(t.Context(), sandbox.ServerOptions{Assets: os.Getenv("KUBEBUILDER_ASSETS"), Plain: true})
	must(t, err)
	config := server.Config
	t.Cleanup(func() { must(t, server.Stop()) })
	live, err := client.New(config, client.Options{Scheme: scheme})
	must(t, err)
	must(t, live.Create(t.Context(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "hosted"}}))

	informers, err := cache.New(config, cache.Options{Scheme: scheme, DefaultTransform: mco.TrimNode})
	must(t, err)
	stopped := make(chan error, 1)
	go func() { stopped <- informers.Start(t.Context()) }()
	t.Cleanup(func() { must(t, <-stopped) })
	informers.WaitForCacheSync(t.Context())

	o := mco.NewObserver(live)
	for _, from := range []client.Reader{live, informers} {
		s, err := o.Observe(t.Context(), from)
		must(t, err)
		equal(t, "has pools", s.HasPools(), false)
		equal(t, "NotReady nodes", s.NotReadyNodes(), 1)
	}
	block, err := o.RebootExemption(t.Context())
	must(t, err)
	equal(t, "exemption", block, nil)
}

// policyReader serves one MachineConfiguration.
type policyReader struct {
	client.Reader
	object operatorv1.MachineConfiguration
}

func (r *policyReader) Get(_ context.Context, _ client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	r.object.DeepCopyInto(obj.(*operatorv1.MachineConfiguration))
	return nil
}

func TestRebootExemptionNeedsUnitAndScriptCovered(t *testing.T) {
	type action = operatorv1.NodeDisruptionPolicySpecActionType
	const script = "/usr/local/bin/mtu-migration.sh"
	for _, tc := range []struct {
		name   string
		unit   action
		files  map[string]action
		exempt bool
	}{
		{"no policy", "", nil, false},
		{"both", "None", map[string]action{script: "Drain"}, true},
		{"unit only", "None", nil, false},
		{"script only", "", map[string]action{script: "None"}, false},
		{"unit reboots", "Reboot", map[string]action{script: "None"}, false},
		{"script's folder", "None", map[string]action{"/usr/local/": "None"}, true},
		{"a name that only starts alike", "None", map[string]action{"/usr/local/bin/mtu": "None"}, false},
		{"the closer path reboots", "None", map[string]action{"/usr": "None", script: "Reboot"}, false},
	} {
		t.Run(tc.name, func(t *testing.T) {
			var reader policyReader
			policy := &reader.object.Spec.NodeDisruptionPolicy
			if tc.unit != "" {
				policy.Units = []operatorv1.NodeDisruptionPolicySpecUnit{{Name: "mtu-migration.service", Actions: []operatorv1.NodeDisruptionPolicySpecAction{{Type: tc.unit}}}}
			}
			for path, a := range tc.files {
				policy.Files = append(policy.Files, operatorv1.NodeDisruptionPolicySpecFile{Path: path, Actions: []operatorv1.NodeDisruptionPolicySpecAction{{Type: a}}})
			}
			block, err := mco.NewObserver(&reader).RebootExemption(t.Context())
			must(t, err)
			equal(t, "exempt", block != nil && block.Cause == mco.RebootExempt, tc.exempt)
		})
	}
}
