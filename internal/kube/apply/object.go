package apply

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/cnoctl/cnoctl/internal/names"
)

// Ref identifies an object, whatever its API version.
type Ref struct {
	schema.GroupKind
	client.ObjectKey
}

// RefOf names an object.
func RefOf(obj *unstructured.Unstructured) Ref {
	return Ref{obj.GroupVersionKind().GroupKind(), client.ObjectKeyFromObject(obj)}
}

func (r Ref) String() string {
	if r.Namespace == "" {
		return r.Kind + " " + r.Name
	}
	return r.Kind + " " + r.ObjectKey.String()
}

// AppsRef names a DaemonSet or a Deployment.
func AppsRef(kind, namespace, name string) Ref {
	return Ref{schema.GroupKind{Group: appsv1.GroupName, Kind: kind}, client.ObjectKey{Namespace: namespace, Name: name}}
}

func blank(kind schema.GroupVersionKind) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	obj.SetGroupVersionKind(kind)
	return obj
}

// Stamp marks a rendered object as ours, with a digest of its content.
func Stamp(obj *unstructured.Unstructured, label client.MatchingLabels) error {
	var digested any = obj.Object
	if obj.GetKind() == CRDKind {
		// A schema is costly to encode at every rendering, and no CRD is applied for a change in it.
		digested = obj.Object["metadata"]
	}
	content, err := json.Marshal(digested)
	if err != nil {
		return fmt.Errorf("encoding %s: %w", RefOf(obj), err)
	}
	obj.SetLabels(labels.Merge(obj.GetLabels(), labels.Set(label)))
	hash := fmt.Sprintf("%.8x", sha256.Sum256(content))
	obj.SetAnnotations(labels.Merge(obj.GetAnnotations(), labels.Set{names.HashAnnotation: hash}))
	return nil
}

// HashOf returns the digest that Stamp put on an object; empty if it has none.
func HashOf(obj *unstructured.Unstructured) string { return obj.GetAnnotations()[names.HashAnnotation] }

// Annotated reports whether an object has an annotation, with any value.
func Annotated(obj *unstructured.Unstructured, key string) bool {
	_, found, _ := unstructured.NestedFieldNoCopy(obj.Object, "metadata", "annotations", key)
	return found
}

// V1Kinds lists kinds of one API group, at version v1.
func V1Kinds(group string, kinds ...string) []schema.GroupVersionKind {
	var list []schema.GroupVersionKind
	for _, kind := range kinds {
		list = append(list, schema.GroupVersionKind{Group: group, Version: "v1", Kind: kind})
	}
	return list
}

// logWrite logs one change to the cluster.
func logWrite(ctx context.Context, message string, key Ref) {
	log.FromContext(ctx).Info(message, "kind", key.Kind, "namespace", key.Namespace, "name", key.Name)
}
