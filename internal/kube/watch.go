package kube

import (
	"context"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Listener is told of a change to an object, which it must not modify. Before is nil for a
// creation, and after for a deletion. With both nil, anything may have changed.
type Listener func(before, after client.Object)

// OnChange calls wake for each change to the cached form of a kind.
func OnChange(ctx context.Context, informers cache.Informers, kind client.Object, wake func()) error {
	return Listen(ctx, informers, kind, func(_, _ client.Object) { wake() })
}

// Listen is OnChange for a caller that needs to know what changed.
func Listen(ctx context.Context, informers cache.Informers, kind client.Object, changed Listener) error {
	informer, err := informers.GetInformer(ctx, kind, cache.BlockUntilSynced(false))
	if err != nil {
		return err
	}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    func(added any) { changed(nil, objectOf(added)) },
		DeleteFunc: func(deleted any) { changed(objectOf(deleted), nil) },
		UpdateFunc: func(before, after any) {
			if !onlyHeartbeat(before, after) {
				changed(objectOf(before), objectOf(after))
			}
		},
	})
	return err
}

// objectOf unwraps the tombstone that stands for a deletion which the watch missed.
func objectOf(item any) client.Object {
	if tombstone, is := item.(toolscache.DeletedFinalStateUnknown); is {
		item = tombstone.Obj
	}
	obj, _ := item.(client.Object)
	return obj
}

// onlyHeartbeat reports whether a Node changed in nothing that its trimmed form keeps.
func onlyHeartbeat(before, after any) bool {
	old, isNode := before.(*corev1.Node)
	current, stillNode := after.(*corev1.Node)
	if !isNode || !stillNode {
		return false
	}
	// Most real changes are to an annotation, which is far cheaper to compare than the whole.
	if !maps.Equal(old.Annotations, current.Annotations) {
		return false
	}
	same := *old
	same.ResourceVersion = current.ResourceVersion
	return equality.Semantic.DeepEqual(&same, current)
}

// StartInformers runs informers until the context ends, and waits until they have read everything once.
func StartInformers(ctx context.Context, informers cache.Cache) error {
	go func() { _ = informers.Start(ctx) }() // it fails only if started twice
	if !informers.WaitForCacheSync(ctx) {
		return context.Cause(ctx)
	}
	return nil
}
