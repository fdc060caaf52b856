package apply

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
)

func TestATypedDaemonSetReadsAsItsJSONDoesInEachVersion(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	daemonSet := &appsv1.DaemonSet{}
	daemonSet.Namespace, daemonSet.Name = "ns", "a"
	daemonSet.Spec.Template.Spec.Containers = []corev1.Container{{
		Name: "c", Ports: []corev1.ContainerPort{{ContainerPort: 80}},
		Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{"cpu": resource.MustParse("10m")}},
	}}
	ctx, key := t.Context(), client.ObjectKeyFromObject(daemonSet)
	api := fake.NewClientBuilder().WithObjects(daemonSet).Build()
	reader := newTypedDaemonSets(api)
	list := func() []unstructured.Unstructured {
		all := &unstructured.UnstructuredList{}
		all.SetGroupVersionKind(appsv1.SchemeGroupVersion.WithKind("DaemonSetList"))
		must(reader.List(ctx, all))
		return all.Items
	}

	for _, image := range []string{"first", "second"} {
		daemonSet.Spec.Template.Spec.Containers[0].Image = image
		must(api.Update(ctx, daemonSet))
		got, want := blank(daemonSetKind()), blank(daemonSetKind())
		must(reader.Get(ctx, key, got))
		must(api.Get(ctx, key, want))
		if diff := cmp.Diff(want, got) + cmp.Diff([]unstructured.Unstructured{*want}, list()); diff != "" {
			t.Errorf("with the %s image: %s", image, diff)
		}
	}

	must(api.Delete(ctx, daemonSet))
	if err := reader.Get(ctx, key, blank(daemonSetKind())); !apierrors.IsNotFound(err) {
		t.Errorf("after its deletion: %v", err)
	}
	if left := list(); len(left) > 0 || len(reader.converted) > 0 {
		t.Errorf("after its deletion, %d are listed and %d remembered", len(left), len(reader.converted))
	}
}
