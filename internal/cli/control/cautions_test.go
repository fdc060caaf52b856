package control

import (
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/cnoctl/cnoctl/internal/cluster"
	rt "github.com/cnoctl/cnoctl/internal/workflow/store/storetest"
)

func TestOnlyHealthChecksInForceAreNamed(t *testing.T) {
	var checks []client.Object
	for _, rest := range []string{
		`"metadata":{"name":"workers"},"status":{"expectedMachines":3}`,
		`"metadata":{"name":"spot"},"status":{"expectedMachines":0}`,
		`"metadata":{"name":"paused","annotations":{"cluster.x-k8s.io/paused":""}},"status":{"expectedMachines":3}`,
	} {
		check := &unstructured.Unstructured{}
		rt.Must(t, check.UnmarshalJSON([]byte(`{"apiVersion":"machine.openshift.io/v1beta1","kind":"MachineHealthCheck",`+rest+`}`)))
		checks = append(checks, check)
	}
	s := &Session{Cluster: cluster.New(fake.NewClientBuilder().WithObjects(checks...).Build(), rt.Now)}
	var warnings string
	for _, controller := range machineControllers() {
		warning, err := s.cautionOf(t.Context(), controller)
		rt.Must(t, err)
		warnings += warning
	}
	if !strings.HasPrefix(warnings, "MachineHealthCheck workers could reboot") {
		t.Errorf("the warnings are %q", warnings)
	}
}

func TestASingleNodeIsSaidToTakeEverythingDown(t *testing.T) {
	if got := singleNodeCaution(1, configv1.SingleReplicaTopologyMode); !strings.Contains(got, "the API and every workload") {
		t.Errorf("a single node gives %q", got)
	}
	if got := singleNodeCaution(6, configv1.HighlyAvailableTopologyMode); got != "" {
		t.Errorf("six nodes give %q", got)
	}
}
