package controllers

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/tools/cache"
)

// Watch selects objects whose changes wake a controller. Only their names and versions are kept.
type Watch struct {
	Resource  schema.GroupVersionResource
	Namespace string
	// Fields and Labels are selectors.
	Fields, Labels string
	// Optional marks a kind that a cluster may lack. It is watched while its CRD exists.
	Optional bool
	// Denied, if set, is told in place of the log each time that the watch is forbidden.
	Denied func(error)
}

// Resource names a resource at version v1.
func Resource(group, plural string) schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: group, Version: "v1", Resource: plural}
}

// Named selects one object at version v1.
func Named(group, plural, namespace, name string) Watch {
	return Watch{Resource: Resource(group, plural), Namespace: namespace, Fields: "metadata.name=" + name}
}

// Start calls wake for each change until the context ends. It does not wait for the API server.
func (w Watch) Start(ctx context.Context, api metadata.Interface, wake func()) error {
	if !w.Optional {
		return w.inform(ctx, api, func(bool) { wake() })
	}
	stop := func() {}
	crd := Named("apiextensions.k8s.io", "customresourcedefinitions", "", w.Resource.GroupResource().String())
	crd.Denied = w.Denied
	// Starting afresh at each change skips the back-off from before the CRD was established.
	return crd.inform(ctx, api, func(exists bool) {
		stop()
		if exists {
			var served context.Context
			served, stop = context.WithCancel(ctx)
			_ = w.inform(served, api, func(bool) { wake() }) // the same calls have just worked for the CRD
		}
		wake()
	})
}

func (w Watch) inform(ctx context.Context, api metadata.Interface, changed func(exists bool)) error {
	informer := metadatainformer.NewFilteredMetadataInformer(api, w.Resource, w.Namespace, 0, nil, func(o *metav1.ListOptions) {
		o.FieldSelector, o.LabelSelector = w.Fields, w.Labels
	}).Informer()
	if err := informer.SetTransform(identityOnly); err != nil {
		return err
	}
	err := informer.SetWatchErrorHandlerWithContext(func(ctx context.Context, r *cache.Reflector, err error) {
		switch {
		case apierrors.IsForbidden(err) && w.Denied != nil:
			w.Denied(err)
		case !apierrors.IsNotFound(err) && ctx.Err() == nil:
			cache.DefaultWatchErrorHandler(ctx, r, err)
		}
	})
	if err != nil {
		return err
	}
	_, err = informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(any) { changed(true) },
		UpdateFunc: func(_, _ any) { changed(true) },
		DeleteFunc: func(any) { changed(false) },
	})
	if err == nil {
		go informer.RunWithContext(ctx)
	}
	return err
}

func identityOnly(obj any) (any, error) {
	if o, is := obj.(*metav1.PartialObjectMetadata); is {
		o.ManagedFields, o.Annotations, o.Labels = nil, nil, nil
	}
	return obj, nil
}
