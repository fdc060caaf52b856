package cluster

import (
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
)

func TestWhatNMStateReportsDuringAMigrationIsNotTheHostsOwnMTU(t *testing.T) {
	report := &unstructured.Unstructured{}
	err := report.UnmarshalJSON([]byte(`{"apiVersion":"nmstate.io/v1beta1","kind":"NodeNetworkState","metadata":{"name":"n"},
		"status":{"currentState":{"interfaces":[{"name":"br-ex","mtu":9000}]}}}`))
	if err != nil {
		t.Fatal(err)
	}
	c := New(fake.NewClientBuilder().WithScheme(kube.Scheme()).WithObjects(report, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "n"}}, &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: names.Namespace, Name: names.HostMTUConfigMap}, Data: map[string]string{names.HostMTUKey: "1500"},
	}).Build(), time.Now)
	for want, migration := range map[uint32]*configv1.NetworkMigration{9000: nil, 1500: {MTU: &configv1.MTUMigration{}}} {
		facts, err := c.Facts(t.Context(), &View{Config: &configv1.Network{Status: configv1.NetworkStatus{Migration: migration}}})
		if err != nil || facts.HostMTU.Value != want {
			t.Errorf("migration %v: host MTU %s, %v; want %d", migration, facts.HostMTU, err, want)
		}
	}
}
