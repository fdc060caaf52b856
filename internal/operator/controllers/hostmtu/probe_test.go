package hostmtu

import (
	"errors"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/operator/controllers"
	st "github.com/cnoctl/cnoctl/internal/operator/controllers/controllertest"
	rt "github.com/cnoctl/cnoctl/internal/workflow/store/storetest"
)

func infrastructure(topology configv1.TopologyMode) *configv1.Infrastructure {
	status := configv1.InfrastructureStatus{APIServerInternalURL: "https://api-int.invalid:6443", ControlPlaneTopology: topology}
	return &configv1.Infrastructure{ObjectMeta: st.Meta("", "cluster"), Status: status}
}

func TestTheJobRunsUntilTheConfigMapExists(t *testing.T) {
	b := st.New(t, infrastructure(configv1.HighlyAvailableTopologyMode))
	c := Controller(b, Job{Image: "own"}, b.Now)
	if writes := b.Settle(c); writes != 4 {
		t.Errorf("%d objects were made", writes)
	}
	b.Time = b.Time.Add(controllers.Grace)
	_, err := c.Sync(t.Context())
	if fault, is := errors.AsType[*controllers.Fault](err); !is || fault.Cause != "MTUProbeFailed" {
		t.Errorf("after two minutes: %v", err)
	}
	for _, mtu := range []int{1500, 9000} {
		rt.Must(t, Record(t.Context(), b, names.Namespace, "mtu", mtu))
	}
	if writes, data := b.Settle(c), st.Get[corev1.ConfigMap](b, names.Namespace, "mtu").Data; writes != 4 || data["mtu"] != "9000" {
		t.Errorf("%d objects were removed, with %v recorded", writes, data)
	}
}

func TestAJobWithAnotherImageIsReplaced(t *testing.T) {
	b := st.New(t, infrastructure(configv1.HighlyAvailableTopologyMode))
	for _, image := range []string{"wrong", "own", "own"} {
		_, err := Controller(b, Job{Image: image}, b.Now).Sync(t.Context())
		rt.Must(t, err)
	}
	if got := st.Get[batchv1.Job](b, names.Namespace, jobName).Spec.Template.Spec.Containers[0]; got.Image != "own" || got.Env[0].Value != "api-int.invalid" {
		t.Errorf("got %+v", got)
	}
}

func TestNothingIsProbedOnAHostedOrUnmanagedCluster(t *testing.T) {
	unmanaged := &operv1.Network{ObjectMeta: st.Meta("", "cluster")}
	unmanaged.Spec.ManagementState = operv1.Unmanaged
	for i, b := range []*st.Bench{st.New(t, infrastructure(configv1.ExternalTopologyMode)), st.New(t, infrastructure(""), unmanaged)} {
		if writes := b.Settle(Controller(b, Job{Image: "own"}, b.Now)); writes != 0 {
			t.Errorf("cluster %d: %d writes", i, writes)
		}
	}
}
