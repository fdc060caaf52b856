package operator

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"github.com/prometheus/client_golang/prometheus"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/yaml"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/driver/operands"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/release"
	"github.com/cnoctl/cnoctl/internal/sandbox"
	"github.com/cnoctl/cnoctl/internal/sandbox/seed"
	rt "github.com/cnoctl/cnoctl/internal/workflow/store/storetest"
	"github.com/cnoctl/cnoctl/status"
)

// capture is a cluster as the stock operator left it. Of its DaemonSets only the metadata was kept.
type capture struct {
	OperatorConfig  *operv1.Network
	ClusterConfig   *configv1.Network
	ClusterOperator *configv1.ClusterOperator
	AppliedCluster  *corev1.ConfigMap
	MachineConfigs  []*mcfgv1.MachineConfig
	DaemonSets      []metav1.ObjectMeta
}

// objects adds a DaemonSet that we know nothing of, listed as stock's.
func (c capture) objects() (configs, operands []client.Object) {
	unknown := metav1.ObjectMeta{Namespace: names.OVNNamespace, Name: "unknown", Labels: map[string]string{names.TrackedLabel: names.TrackedLabelValue}}
	c.ClusterOperator.Status.RelatedObjects = []configv1.ObjectReference{{Group: "apps", Resource: "daemonsets", Namespace: unknown.Namespace, Name: unknown.Name}}
	configs = []client.Object{c.OperatorConfig, c.ClusterConfig, c.ClusterOperator}
	if c.AppliedCluster != nil {
		configs = append(configs, c.AppliedCluster)
	}
	for _, meta := range append(c.DaemonSets, unknown) {
		meta.Generation = 0 // with an empty status, that is rolled out
		operands = append(operands, &appsv1.DaemonSet{ObjectMeta: meta})
	}
	for _, config := range c.MachineConfigs {
		operands = append(operands, config)
	}
	return configs, operands
}

// takingOver returns a bench on a capture, whose hosts lack IPsec support and never reboot.
func takingOver(t *testing.T, file string) (*bench, []client.Object) {
	text, err := os.ReadFile(filepath.Join("..", "..", "..", "shared", "samples", "stock", file+".yaml"))
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("the captures of the stock operator are not beside the repository")
	}
	var captured capture
	rt.Must(t, errors.Join(err, yaml.Unmarshal(text, &captured)))
	scheme, err := sandbox.NewScheme()
	rt.Must(t, err)
	api := fake.NewClientBuilder().WithTypeConverters(managedfields.NewDeducedTypeConverter()).WithScheme(scheme).WithStatusSubresource(
		&operv1.Network{}, &configv1.ClusterOperator{}, &configv1.Infrastructure{}, &configv1.FeatureGate{}, &configv1.ClusterVersion{},
		&mcfgv1.ControllerConfig{}, &mcfgv1.MachineConfigPool{},
	).Build()
	rt.Must(t, seed.Cluster(t.Context(), api, clock.RealClock{}, seed.Spec{
		Masters: 1, Workers: 1, HostMTU: 1500, Platform: configv1.NonePlatformType, Version: "4.22.0", ClusterConfig: captured.ClusterConfig.Spec,
	}))
	configs, deployed := captured.objects()
	for _, obj := range append(configs, deployed...) {
		obj.SetResourceVersion("")
		obj.SetManagedFields(nil)
		rt.Must(t, client.IgnoreNotFound(api.Delete(t.Context(), obj)))
		withStatus := obj.DeepCopyObject().(client.Object)
		rt.Must(t, api.Create(t.Context(), obj))
		withStatus.SetResourceVersion(obj.GetResourceVersion())
		rt.Must(t, client.IgnoreNotFound(api.Status().Update(t.Context(), withStatus)))
	}
	metrics, err := status.NewMetrics(prometheus.NewRegistry())
	rt.Must(t, err)
	release := release.From(func(name string) string { return map[string]string{"RELEASE_VERSION": "4.22.0"}[name] })
	c := cluster.New(api, rt.Now)
	return &bench{T: t, Reconciler: NewReconciler(c, operands.NewApplier(c), release, metrics)}, deployed
}

func (b *bench) finishDeployments() {
	var deployments appsv1.DeploymentList
	rt.Must(b, b.cluster.Live.List(b.Context(), &deployments))
	for _, d := range deployments.Items {
		n := *d.Spec.Replicas
		d.Status = appsv1.DeploymentStatus{ObservedGeneration: 100, Replicas: n, UpdatedReplicas: n, AvailableReplicas: n}
		rt.Must(b, b.cluster.Live.Status().Update(b.Context(), &d))
	}
}

func TestTakingOverWhatTheRealStockOperatorLeft(t *testing.T) {
	type outcome struct {
		Workflow, Degraded string
		Replaced, Deleted  []string
	}
	settled, node := outcome{Workflow: "Update Succeeded"}, []string{names.OVNNode}
	rejected := outcome{Workflow: "Update Rejected", Degraded: "InvalidOperatorConfig"}
	for file, want := range map[string]outcome{
		"00-steady":                  settled,
		"10-mtu-patched":             {Workflow: "MTUMigration WaitingForMachines"}, // the reboots restart the pods
		"11-mtu-migrating":           settled,
		"12-mtu-finalized":           settled,
		"13-mtu-cleared-without-mtu": rejected,
		"20-ipsec-waiting-for-pools": settled,
		"22-ipsec-on":                settled,
		"23-ipsec-off-first-pass": {
			Workflow: "Update Succeeded", Deleted: []string{names.IPsecHost, names.IPsecMasterMachineConfig, names.IPsecWorkerMachineConfig},
		},
		"24-ipsec-off":              settled,
		"30-unsafe-rejected":        rejected,
		"31-unsafe-applied-deleted": {Workflow: "Install Finalizing", Replaced: node}, // with no record it proves the MTU, and no pod runs here
		"32-unsafe-forced":          settled,
		"40-third-party":            settled,
		"50-additional-networks":    settled,
		"60-foreign-fields":         settled,
		"70-killed-midway":          settled,
	} {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			b, operands := takingOver(t, file)
			b.pass()
			b.finishDeployments()
			v := b.pass()
			got := outcome{Workflow: v.Records.Current.Kind + " " + string(v.Records.Current.Phase)}
			if v.DegradedMessage() != "" {
				got.Degraded = v.Condition(operv1.OperatorStatusTypeDegraded).Reason
			}
			for _, obj := range operands {
				err := b.cluster.Live.Get(t.Context(), client.ObjectKeyFromObject(obj), obj)
				rt.Must(t, client.IgnoreNotFound(err))
				if err != nil {
					got.Deleted = append(got.Deleted, obj.GetName())
				} else if obj.GetAnnotations()[names.HashAnnotation] != "" {
					got.Replaced = append(got.Replaced, obj.GetName())
				}
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("(-want +got):\n%s%s\n%s", diff, v.Records.Current.Message, v.DegradedMessage())
			}
		})
	}
}
