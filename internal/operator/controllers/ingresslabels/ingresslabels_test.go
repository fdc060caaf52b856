package ingresslabels

import (
	"testing"

	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/cnoctl/cnoctl/internal/names"
	st "github.com/cnoctl/cnoctl/internal/operator/controllers/controllertest"
)

func TestTheLabelsFollowTheDefaultRouter(t *testing.T) {
	for strategy, want := range map[operv1.EndpointPublishingStrategyType]string{
		"HostNetwork":         "network.openshift.io/policy-group=ingress,own=kept,policy-group.network.openshift.io/ingress=",
		"LoadBalancerService": "own=kept",
	} {
		router := &operv1.IngressController{ObjectMeta: st.Meta(routerNamespace, routerName)}
		router.Status.EndpointPublishingStrategy = &operv1.EndpointPublishingStrategy{Type: strategy}
		namespace := &corev1.Namespace{ObjectMeta: st.Meta("", names.HostNetworkNamespace)}
		namespace.Labels = map[string]string{"own": "kept", "network.openshift.io/policy-group": "ingress"}
		b := st.New(t, router, namespace)
		b.Settle(Controller(b))
		if got := labels.Set(st.Get[corev1.Namespace](b, "", namespace.Name).Labels).String(); got != want {
			t.Errorf("%s: got %s", strategy, got)
		}
	}
}
