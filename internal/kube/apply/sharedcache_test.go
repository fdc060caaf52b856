package apply

import (
	"context"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// getter is a client that can only get.
type getter struct {
	client.Client
	get func(into *unstructured.Unstructured)
}

func (g getter) Get(_ context.Context, _ client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	g.get(obj.(*unstructured.Unstructured))
	return nil
}

func TestReadingPastAStaleCacheLeavesItsObjectAlone(t *testing.T) {
	kind, key := schema.GroupVersionKind{Version: "v1", Kind: "ConfigMap"}, client.ObjectKey{Name: "a"}
	inCache := blank(kind)
	inCache.SetResourceVersion("1")
	a := &Applier{
		cached:  getter{get: func(into *unstructured.Unstructured) { *into = *inCache }},
		live:    getter{get: func(into *unstructured.Unstructured) { into.SetResourceVersion("2") }},
		written: map[Ref]write{{kind.GroupKind(), key}: {resourceVersion: "2"}},
	}
	got, err := a.Read(t.Context(), kind, key)
	if err != nil {
		t.Fatal(err)
	}
	if got.GetResourceVersion() != "2" || inCache.GetResourceVersion() != "1" {
		t.Errorf("read version %s, and the cache now has %s", got.GetResourceVersion(), inCache.GetResourceVersion())
	}
}
