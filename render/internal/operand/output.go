package operand

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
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

// CheckImages refuses a workload with a container that has no image.
func CheckImages(objects []Object) error {
	for _, object := range objects {
		var pod corev1.PodSpec
		switch workload := object.(type) {
		case *appsv1.DaemonSet:
			pod = workload.Spec.Template.Spec
		case *appsv1.Deployment:
			pod = workload.Spec.Template.Spec
		}
		for _, c := range slices.Concat(pod.InitContainers, pod.Containers) {
			if c.Image == "" {
				return fmt.Errorf("no image is named for container %s of %s", c.Name, object.GetName())
			}
		}
	}
	return nil
}

// InApplyOrder converts objects to manifests, each after those it depends on.
func InApplyOrder(objects []Object) ([]*unstructured.Unstructured, error) {
	manifests := make([]*unstructured.Unstructured, 0, len(objects))
	for _, object := range objects {
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
		if crd, is := object.(*apiextensionsv1.CustomResourceDefinition); is && err == nil {
			err = addSchema(fields, crd.Spec.Names.Kind)
		}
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
	case "CustomResourceDefinition":
		return 1
	case "Deployment", "DaemonSet":
		return 3
	case "NetworkAttachmentDefinition":
		return 4
	case "ValidatingWebhookConfiguration", "MutatingWebhookConfiguration":
		return 5
	default:
		return 2
	}
}
