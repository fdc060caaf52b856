package realstock

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/cnoctl/cnoctl/internal/sandbox"
)

// Prepare adds what stock needs beyond the seed, and returns the cluster's version. Start calls it.
func Prepare(ctx context.Context, server *sandbox.Server) (string, error) {
	var version configv1.ClusterVersion
	if err := server.Client.Get(ctx, client.ObjectKey{Name: "version"}, &version); err != nil {
		return "", fmt.Errorf("start a cluster first: %w", err)
	}
	co := &configv1.ClusterOperator{ObjectMeta: metav1.ObjectMeta{Name: "network"}}
	if err := server.Client.Create(ctx, co); client.IgnoreAlreadyExists(err) != nil {
		return "", err
	}
	_, err := envtest.InstallCRDs(server.Config, envtest.CRDInstallOptions{CRDs: []*apiextensionsv1.CustomResourceDefinition{
		anyContent("network.operator.openshift.io", "OperatorPKI"),
		anyContent("monitoring.coreos.com", "ServiceMonitor"),
		anyContent("monitoring.coreos.com", "PrometheusRule"),
	}})
	return version.Status.Desired.Version, err
}

// anyContent defines a namespaced kind with no schema to speak of.
func anyContent(group, kind string) *apiextensionsv1.CustomResourceDefinition {
	plural := strings.ToLower(kind) + "s"
	schema := &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}
	return &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: plural + "." + group},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: group, Scope: apiextensionsv1.NamespaceScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: kind, Plural: plural},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{
				{Name: "v1", Served: true, Storage: true, Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: schema}},
			},
		},
	}
}

// WaitInstalled waits until stock has finished a clean pass and reports itself
// available, not progressing and not degraded. Available alone can come before
// the plugin exists. It fails at once if the process ends.
func (p *Process) WaitInstalled(ctx context.Context, c client.Reader) error {
	var co configv1.ClusterOperator
	err := wait.PollUntilContextCancel(ctx, 250*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		select {
		case <-p.done:
			return false, errors.Join(errors.New("stock has ended; see its log"), p.err)
		default:
		}
		var network configv1.Network
		if err := errors.Join(c.Get(ctx, client.ObjectKey{Name: "network"}, &co), c.Get(ctx, client.ObjectKey{Name: "cluster"}, &network)); err != nil {
			return false, err
		}
		is := map[configv1.ClusterStatusConditionType]bool{}
		for _, condition := range co.Status.Conditions {
			is[condition.Type] = condition.Status == configv1.ConditionTrue
		}
		return network.Status.NetworkType != "" && is[configv1.OperatorAvailable] && !is[configv1.OperatorProgressing] && !is[configv1.OperatorDegraded], nil
	})
	if err != nil {
		return fmt.Errorf("wait for stock, whose conditions are %v: %w", co.Status.Conditions, err)
	}
	return nil
}
