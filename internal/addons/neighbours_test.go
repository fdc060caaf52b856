package addons

import (
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/sandbox"
	"github.com/cnoctl/cnoctl/internal/sandbox/memory"
	rt "github.com/cnoctl/cnoctl/internal/workflow/store/storetest"
)

// networkDown is discovery on OpenShift while no pod has a network.
type networkDown struct{ meta.RESTMapper }

func (networkDown) RESTMapping(kind schema.GroupKind, _ ...string) (*meta.RESTMapping, error) {
	if kind.Group == "security.openshift.io" {
		return nil, apierrors.NewServiceUnavailable("no endpoints")
	}
	return &meta.RESTMapping{}, nil
}

func TestTheOperatorStartsWhileOpenShiftsOwnAPIServerIsDown(t *testing.T) {
	site, err := Open(cluster.New(fake.NewClientBuilder().WithRESTMapper(networkDown{}).Build(), time.Now))
	if err != nil || site.Platform != (Platform{OpenShift: true, SecurityContextConstraints: true}) {
		t.Errorf("got %+v, %v", site, err)
	}
}

func TestPoolsThatLagAMigrationHoldOnlyWhatCouldDisturbIt(t *testing.T) {
	live := memory.New(kube.Scheme(), clock.RealClock{}).Client()
	_, err := sandbox.NewCluster(t.Context(), live, clock.RealClock{}, sandbox.Options{})
	rt.Must(t, err)
	site := &Client{Cluster: cluster.New(live, time.Now), Platform: Platform{OpenShift: true}}
	for _, lagging := range []bool{false, true} {
		if lagging {
			config, err := kube.Find[configv1.Network](t.Context(), live, metav1.NamespaceNone, "cluster")
			rt.Must(t, err)
			to := &configv1.MTUMigrationValues{To: new(uint32(1300))}
			config.Status.Migration = &configv1.NetworkMigration{MTU: &configv1.MTUMigration{Network: to, Machine: to}}
			rt.Must(t, live.Update(t.Context(), config))
		}
		for edit, disturbs := range map[string]bool{"kubeMacPool: {}, ovs: {}": false, "": false, "kubeMacPool: {}, nmstate: {}": true, given: true} {
			if hold, err := site.MigrationBlock(t.Context(), after(t, "kubeMacPool: {}", edit)); err != nil || (hold != nil) != (lagging && disturbs) {
				t.Errorf("{%s}, with pools lagging %t: %v, %v", edit, lagging, hold, err)
			}
		}
	}
}
