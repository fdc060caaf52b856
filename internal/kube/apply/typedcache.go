package apply

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func daemonSetKind() schema.GroupVersionKind { return appsv1.SchemeGroupVersion.WithKind("DaemonSet") }

// cachedForm returns an empty object of the type in which a kind is watched and cached.
//
// Each pod that stops or starts updates its DaemonSet's status, and the watch then sends the whole object.
// A typed watch gets it as protobuf, which is far cheaper to decode than an unstructured watch's JSON.
func cachedForm(kind schema.GroupVersionKind) client.Object {
	if kind == daemonSetKind() {
		return &appsv1.DaemonSet{}
	}
	return blank(kind)
}

// typedDaemonSets reads a cache that holds each kind in its cachedForm, and gives all as unstructured.
// It converts each version of a DaemonSet at most once, so callers must not modify what they get.
type typedDaemonSets struct {
	cache     client.Reader
	converted map[client.ObjectKey]*unstructured.Unstructured
}

func newTypedDaemonSets(cache client.Reader) *typedDaemonSets {
	return &typedDaemonSets{cache: cache, converted: map[client.ObjectKey]*unstructured.Unstructured{}}
}

func (t *typedDaemonSets) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	into, isUnstructured := obj.(*unstructured.Unstructured)
	if !isUnstructured || into.GroupVersionKind() != daemonSetKind() {
		return t.cache.Get(ctx, key, obj, opts...)
	}
	var typed appsv1.DaemonSet
	if err := t.cache.Get(ctx, key, &typed, opts...); err != nil {
		return err
	}
	converted, err := t.convert(&typed)
	if err != nil {
		return err
	}
	*into = *converted
	return nil
}

func (t *typedDaemonSets) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	into, isUnstructured := list.(*unstructured.UnstructuredList)
	if !isUnstructured || into.GroupVersionKind() != appsv1.SchemeGroupVersion.WithKind("DaemonSetList") {
		return t.cache.List(ctx, list, opts...)
	}
	var typed appsv1.DaemonSetList
	if err := t.cache.List(ctx, &typed, opts...); err != nil {
		return err
	}
	into.Items = make([]unstructured.Unstructured, len(typed.Items))
	listed := make(map[client.ObjectKey]*unstructured.Unstructured, len(typed.Items))
	for i := range typed.Items {
		converted, err := t.convert(&typed.Items[i])
		if err != nil {
			return err
		}
		into.Items[i] = *converted
		listed[client.ObjectKeyFromObject(converted)] = converted
	}
	t.converted = listed // forgets the deleted ones
	return nil
}

func (t *typedDaemonSets) convert(typed *appsv1.DaemonSet) (*unstructured.Unstructured, error) {
	key := client.ObjectKeyFromObject(typed)
	known := t.converted[key]
	if known != nil && known.GetUID() == typed.UID && known.GetResourceVersion() == typed.ResourceVersion {
		return known, nil
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	if err != nil {
		return nil, fmt.Errorf("converting DaemonSet %s: %w", key, err)
	}
	converted := &unstructured.Unstructured{Object: fields}
	converted.SetGroupVersionKind(daemonSetKind())
	t.converted[key] = converted
	return converted, nil
}
