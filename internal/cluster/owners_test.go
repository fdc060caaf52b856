package cluster_test

import (
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cnoctl/cnoctl/internal/cluster"
)

func TestRivalsAreThoseWhoWouldWriteOurFieldsBack(t *testing.T) {
	const mtu, apply, update = "spec.defaultNetwork.ovnKubernetesConfig.mtu", metav1.ManagedFieldsOperationApply, metav1.ManagedFieldsOperationUpdate
	ownsMTU := func(manager string, operation metav1.ManagedFieldsOperationType) metav1.ObjectMeta {
		fields := &metav1.FieldsV1{}
		if err := fields.UnmarshalJSON([]byte(`{"f:spec":{"f:defaultNetwork":{"f:ovnKubernetesConfig":{"f:mtu":{}}}}}`)); err != nil {
			t.Fatal(err)
		}
		return metav1.ObjectMeta{ManagedFields: []metav1.ManagedFieldsEntry{{Manager: manager, Operation: operation, FieldsV1: fields}}}
	}
	flux := metav1.ObjectMeta{Labels: map[string]string{"kustomize.toolkit.fluxcd.io/name": "network"}}
	for name, c := range map[string]struct {
		operator, config metav1.ObjectMeta
		field, want      string
	}{
		"an applier":                   {operator: ownsMTU("terraform", apply), field: mtu, want: "terraform"},
		"a GitOps tool that updates":   {operator: ownsMTU("argocd-controller", update), field: mtu, want: "argocd-controller"},
		"an owner of another field":    {operator: ownsMTU("argocd-controller", apply), field: "spec.logLevel"},
		"a person's patch":             {operator: ownsMTU("kubectl-patch", update), field: mtu},
		"stock":                        {operator: ownsMTU("cluster-network-operator/operconfig", apply), field: mtu},
		"a tracked object":             {operator: metav1.ObjectMeta{Annotations: map[string]string{"argocd.argoproj.io/tracking-id": "x"}}, field: mtu, want: "Argo CD"},
		"the cluster config, edited":   {config: flux, field: "spec.clusterNetwork", want: "Flux"},
		"the cluster config, unedited": {config: flux, field: mtu},
	} {
		view := cluster.View{Operator: &operv1.Network{ObjectMeta: c.operator}, Config: &configv1.Network{ObjectMeta: c.config}}
		if got := strings.Join(view.Rivals([]string{c.field}), ","); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
