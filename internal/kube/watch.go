package kube

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// OnChange calls wake for each change to the cached form of a kind.
func OnChange(ctx context.Context, informers cache.Informers, kind client.Object, wake func()) error {
	informer, err := informers.GetInformer(ctx, kind, cache.BlockUntilSynced(false))
	if err != nil {
		return err
	}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    func(any) { wake() },
		DeleteFunc: func(any) { wake() },
		UpdateFunc: func(before, after any) {
			if !onlyHeartbeat(before, after) {
				wake()
			}
		},
	})
	return err
}

// onlyHeartbeat reports whether a Node changed in nothing that its trimmed form keeps.
func onlyHeartbeat(before, after any) bool {
	old, isNode := before.(*corev1.Node)
	current, stillNode := after.(*corev1.Node)
	if !isNode || !stillNode {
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
