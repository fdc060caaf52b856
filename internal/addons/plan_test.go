package addons

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	operv1 "github.com/openshift/api/operator/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/yaml"

	"github.com/cnoctl/cnoctl/internal/addons/api"
	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	rt "github.com/cnoctl/cnoctl/internal/workflow/store/storetest"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
	"github.com/cnoctl/cnoctl/render"
)

func release() Release {
	return Release{Version: "1", Images: render.AddonImagesFrom(func(string) string { return "" })}
}

// request asks for a spec with these fields; "gone" is no object at all.
func request(t *testing.T, applied State, fields string) Request {
	t.Helper()
	req := Request{Applied: applied, Release: release(), FirstRange: api.RandomRange()}
	if fields != "gone" {
		rt.Must(t, yaml.UnmarshalStrict([]byte("{"+fields+"}"), &req.Desired))
	}
	return req
}

// after returns the last plan of a series of edits.
func after(t *testing.T, edits ...string) (plan Plan) {
	t.Helper()
	for _, fields := range edits {
		var err error
		plan, err = For(request(t, plan.To, fields))
		rt.Must(t, err)
	}
	return plan
}

const given = `kubeMacPool: {rangeStart: "0a:00:00:00:00:00", rangeEnd: "0a:00:00:00:00:ff"}`

func TestEachEditHasItsKindRestartsAndWarning(t *testing.T) {
	for _, c := range []struct {
		from, to string
		kind     migrations.Kind
		restarts int
		warning  string
	}{
		{"gone", "gone", "", 0, ""},
		{"gone", "", Install, 0, ""},
		{"gone", given, Install, 0, ""},
		{"ovs: {}", "gone", Removal, 0, ""},
		{"ovs: {}", "ovs: {}, " + given, Update, 0, ""},
		{"ovs: {}", "ovs: {}, kubeSecondaryDNS: {}", "", 0, "spec.kubeSecondaryDNS"},
		{"ovs: {}, imagePullPolicy: Never", "ovs: {}", "", 0, ""},
		{"imagePullPolicy: Never", "ovs: {}, imagePullPolicy: Always", Update, 0, ""},
		{"kubeMacPool: {}", given, Update, 1, "already handed out"},
		{given, "kubeMacPool: {}", "", 0, ""},
		{given, `kubeMacPool: {rangeStart: "0A-00-00-00-00-00", rangeEnd: "0A:00:00:00:00:FF"}`, "", 0, ""},
		{given, "", Update, 0, "colliding"},
		{"linuxBridge: {}, " + given, "linuxBridge: {}, placementConfiguration: {workloads: {}}, " + given, Update, 2, ""},
	} {
		plan := after(t, c.from, c.to)
		restarts, warnings := 0, strings.Join(plan.Warnings, "\n")
		if plan.RestartsPods() {
			restarts = len(plan.Objects.Restarted)
		}
		if plan.Kind != c.kind || restarts != c.restarts || !strings.Contains(warnings, c.warning) || (warnings == "") != (c.warning == "") {
			t.Errorf("{%s} to {%s}: %q with %d restarts and warnings %q", c.from, c.to, plan.Kind, restarts, warnings)
		}
	}
}

func TestARandomRangeIsValidAndOutlivesThePoolAndTheObject(t *testing.T) {
	first := after(t, "kubeMacPool: {}").To
	if faults := api.Validate(first.Spec); len(faults) > 0 || first.MACRange != *first.Spec.KubeMacPool {
		t.Fatalf("%+v: %v", first, faults)
	}
	state := first
	for _, fields := range []string{"kubeMacPool: {}", "ovs: {}", "gone", "kubeMacPool: {}"} {
		req := request(t, state, fields)
		req.FirstRange = api.KubeMacPool{RangeStart: "0e:00:00:00:00:00", RangeEnd: "0e:00:00:00:00:01"}
		plan, err := For(req)
		rt.Must(t, err)
		state = plan.To
	}
	if *state.Spec.KubeMacPool != first.MACRange {
		t.Errorf("%s became %s", first.MACRange, state.Spec.KubeMacPool)
	}
}

func TestAnUpgradeRestartsOnlyWhatHasANewImage(t *testing.T) {
	const fields = "ovs: {}, linuxBridge: {}"
	req := request(t, after(t, fields).To, fields)
	req.Release.Version, req.Release.Images.BridgeMarker = "2", "example.test/marker:2"
	plan, err := For(req)
	rt.Must(t, err)
	if want := []string{"DaemonSet cluster-network-addons/bridge-marker"}; plan.Kind != Upgrade || !slices.Equal(plan.Objects.Restarted, want) {
		t.Errorf("%s restarts %v", plan.Kind, plan.Objects.Restarted)
	}
}

func TestMultusThatAlreadyStandsDisabledHoldsNothingUp(t *testing.T) {
	for applied, refused := range map[string]bool{"": true, "multus: {}": false} {
		req := request(t, after(t, applied).To, "multus: {}, ovs: {}")
		req.Network = &operv1.NetworkSpec{DisableMultiNetwork: new(true)}
		_, err := For(req)
		if _, is := errors.AsType[*migrations.Refusal](err); is != refused {
			t.Errorf("from {%s}: %v", applied, err)
		}
	}
}

func TestOnlyANetworkChangeThatRebootsKeepsPodsFromRestarting(t *testing.T) {
	unapproved := rt.At(t, rt.Spec(1354), 1, machine.Pending)
	unapproved.Approved = false
	byHand := rt.Spec(1400, func(s *operv1.NetworkSpec) {
		s.Migration = &operv1.NetworkMigration{MTU: &operv1.MTUMigration{Network: &operv1.MTUMigrationValues{To: new(uint32(1354))}}}
	})
	for name, c := range map[string]struct {
		records *store.NetworkRecords
		holds   bool
	}{
		"nothing":             {&store.NetworkRecords{Applied: rt.Spec(1400)}, false},
		"a rollout":           {&store.NetworkRecords{Journal: store.Journal[migrations.Plan]{Current: rt.At(t, rt.Spec(1400, rt.Debug), 1, machine.RollingOut)}}, false},
		"awaiting approval":   {&store.NetworkRecords{Journal: store.Journal[migrations.Plan]{Current: unapproved}}, false},
		"a finished one":      {&store.NetworkRecords{Journal: store.Journal[migrations.Plan]{Current: rt.At(t, rt.Spec(1354), 2, machine.Succeeded)}}, false},
		"the MTU":             {&store.NetworkRecords{Journal: store.Journal[migrations.Plan]{Current: rt.At(t, rt.Spec(1354), 2, machine.WaitingForMachines)}}, true},
		"IPsec":               {&store.NetworkRecords{Journal: store.Journal[migrations.Plan]{Current: rt.At(t, rt.Spec(1400, rt.Encrypted), 3, machine.Validating)}}, true},
		"one started by hand": {&store.NetworkRecords{Applied: byHand}, true},
	} {
		if mark := migrationIn(c.records); (mark != nil) != c.holds {
			t.Errorf("%s: %v", name, mark)
		}
	}
}

func TestOnlyAProvenDeletionUnderOurOwnStewardshipRemovesAddons(t *testing.T) {
	resource := schema.GroupResource{Group: api.Group, Resource: api.Plural}
	gone := apierrors.NewNotFound(resource, names.Singleton)
	for name, c := range map[string]struct {
		answer                 error
		rival, native, removes bool
	}{
		"deleted":                      {answer: gone, removes: true},
		"missing from discovery":       {answer: &meta.NoKindMatchError{}},
		"not served yet":               {answer: apierrors.NewGenericServerResponse(404, "get", resource, names.Singleton, "", 0, true)},
		"KubeVirt's operator is here":  {answer: gone, rival: true},
		"our network operator is here": {answer: gone, native: true},
	} {
		live := interceptor.NewClient(fake.NewClientBuilder().Build(), interceptor.Funcs{
			Get: func(ctx context.Context, base client.WithWatch, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
				if obj.GetObjectKind().GroupVersionKind().Kind == api.Kind {
					return c.answer
				}
				return base.Get(ctx, key, obj, opts...)
			},
			List: func(_ context.Context, _ client.WithWatch, list client.ObjectList, _ ...client.ListOption) error {
				if found, is := list.(*metav1.PartialObjectMetadataList); is && c.rival {
					found.Items = make([]metav1.PartialObjectMetadata, 1)
				}
				return nil
			},
		})
		site := &Client{Cluster: cluster.New(live, time.Now), store: store.NewStoreIn(live, names.AddonsNamespace)}
		if site.Platform.OpenShift = c.native; c.native {
			rt.Must(t, live.Create(t.Context(), &coordinationv1.Lease{
				ObjectMeta: metav1.ObjectMeta{Namespace: names.Namespace, Name: names.OperatorLease},
				Spec:       coordinationv1.LeaseSpec{HolderIdentity: new("pod" + names.NativeHolderSuffix)},
			}))
		}
		v, err := site.Read(t.Context())
		rt.Must(t, err)
		v.Records.Applied = new(after(t, "ovs: {}").To)
		rt.Must(t, v.Records.Save(t.Context()))

		_, err = NewReconciler(site, Alone, release()).Reconcile(t.Context(), reconcile.Request{})
		rt.Must(t, err)
		v, err = site.Read(t.Context())
		rt.Must(t, err)
		if removed := v.Applied().Spec == nil; removed != c.removes {
			t.Errorf("%s: removed is %t", name, removed)
		}
	}
}
