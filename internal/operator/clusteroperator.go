package operator

import (
	"context"
	"fmt"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/kube/apply"
	"github.com/cnoctl/cnoctl/internal/names"
)

// mirror copies the conditions to ClusterOperator network. An empty version leaves the reported one as it is.
func (p *pass) mirror(ctx context.Context, conditions []operv1.OperatorCondition, version string) error {
	read, err := p.claimClusterOperator(ctx)
	if err != nil {
		return fmt.Errorf("claiming ClusterOperator %s: %w", names.ClusterOperator, err)
	}
	updated := read.DeepCopy()
	updated.Status.Conditions = kube.WithClusterOperatorConditions(read.Status.Conditions, conditions, p.cluster.Now())
	if version != "" {
		updated.Status.Versions = []configv1.OperandVersion{{Name: "operator", Version: version}}
	}
	if p.report != nil && p.view.Records.Applied != nil {
		updated.Status.RelatedObjects = p.relatedObjects()
	}
	if equality.Semantic.DeepEqual(updated.Status, read.Status) {
		return nil
	}
	if err := p.cluster.Live.Status().Update(ctx, updated, client.FieldOwner(names.FieldManager)); err != nil {
		return fmt.Errorf("writing ClusterOperator %s: %w", names.ClusterOperator, err)
	}
	return nil
}

// claimClusterOperator returns the ClusterOperator, marked as run by us so that cnoctl can tell while we are down.
func (p *pass) claimClusterOperator(ctx context.Context) (*configv1.ClusterOperator, error) {
	read, err := kube.Find[configv1.ClusterOperator](ctx, p.cluster.Live, "", names.ClusterOperator)
	if err != nil {
		return nil, err
	}
	if read != nil && read.Annotations[names.OperatorAnnotation] == string(cluster.Native) {
		return read, nil
	}
	claimed := &configv1.ClusterOperator{ObjectMeta: metav1.ObjectMeta{Name: names.ClusterOperator}}
	if read != nil {
		claimed = read.DeepCopy()
	}
	metav1.SetMetaDataAnnotation(&claimed.ObjectMeta, names.OperatorAnnotation, string(cluster.Native))
	if read == nil {
		return claimed, p.cluster.Live.Create(ctx, claimed, client.FieldOwner(names.FieldManager))
	}
	return claimed, p.cluster.Live.Patch(ctx, claimed, client.MergeFrom(read), client.FieldOwner(names.FieldManager))
}

// relatedObjects tells must-gather what to collect.
func (p *pass) relatedObjects() []configv1.ObjectReference {
	related := []configv1.ObjectReference{
		{Resource: "namespaces", Name: names.Namespace},
		{Group: operv1.GroupName, Resource: "networks", Name: names.Singleton},
	}
	for _, obj := range p.report.Objects {
		kind := obj.GroupVersionKind()
		// If the cluster is handed back, stock deletes every listed object that it does not render.
		if kind.Kind == apply.CRDKind {
			continue
		}
		resource, _ := meta.UnsafeGuessKindToResource(kind)
		related = append(related, configv1.ObjectReference{
			Group: kind.Group, Resource: resource.Resource, Namespace: obj.GetNamespace(), Name: obj.GetName(),
		})
	}
	return related
}
