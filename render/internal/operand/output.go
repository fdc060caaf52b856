package operand

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Object is a pointer to a typed object with its kind filled in.
type Object interface {
	metav1.Object
	GetObjectKind() schema.ObjectKind
}

// InApplyOrder converts objects to manifests, each after those it depends on.
func InApplyOrder(objects []Object) ([]*unstructured.Unstructured, error) {
	manifests := make([]*unstructured.Unstructured, 0, len(objects))
	for _, object := range objects {
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
		if err != nil {
			return nil, fmt.Errorf("convert %s: %w", object.GetName(), err)
		}
		// Server-side apply would claim the fields that Go structs cannot omit.
		delete(fields, "status")
		if spec, ok := fields["spec"].(map[string]any); ok && len(spec) == 0 {
			delete(fields, "spec")
		}
		manifests = append(manifests, &unstructured.Unstructured{Object: fields})
	}
	slices.SortStableFunc(manifests, func(a, b *unstructured.Unstructured) int {
		return stage(a.GetKind()) - stage(b.GetKind())
	})
	return manifests, nil
}

func stage(kind string) int {
	switch kind {
	case "Namespace":
		return 0
	case "Deployment", "DaemonSet":
		return 2
	default:
		return 1
	}
}
