package cluster

import (
	"context"
	"errors"
	"fmt"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/internal/names"
)

// CacheOptions keep only the objects, and the fields, that are read.
func CacheOptions() cache.Options {
	return cache.Options{
		Scheme:            Scheme(),
		DefaultNamespaces: map[string]cache.Config{names.Namespace: {}},
		DefaultTransform:  cache.TransformStripManagedFields(),
		ByObject:          map[client.Object]cache.ByObject{&corev1.Node{}: {Transform: mco.TrimNode}},
	}
}

func metadataOf(apiVersion, kind string) client.Object {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: apiVersion, Kind: kind}}
}

// Watch calls wake whenever something that a workflow depends on changes, and
// serves Cached from the informers. A kind that the cluster lacks is skipped.
func (c *Cluster) Watch(ctx context.Context, informers cache.Cache, wake func()) error {
	for _, kind := range []client.Object{
		&operv1.Network{}, &configv1.Network{}, &configv1.Infrastructure{}, metadataOf("v1", "ConfigMap"),
		&corev1.Node{}, &mcfgv1.MachineConfigPool{}, &mcfgv1.ControllerConfig{},
		metadataOf(mcfgv1.GroupVersion.String(), "MachineConfig"),
	} {
		if err := OnChange(ctx, informers, kind, wake); err != nil && !Absent(err) {
			return fmt.Errorf("watching %T: %w", kind, err)
		}
	}
	c.Cached = informers
	return nil
}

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

// Watching returns a copy of the Cluster with informers of its own, which run
// until the context ends, and the signal that they raise.
func (c *Cluster) Watching(ctx context.Context, config *rest.Config) (*Cluster, *Signal, error) {
	informers, err := c.Informers(config, CacheOptions())
	if err != nil {
		return nil, nil, err
	}
	watched, changed := *c, &Signal{}
	if err := watched.Watch(ctx, informers, c.Paced(changed.Raise)); err != nil {
		return nil, nil, err
	}
	return &watched, changed, Start(ctx, informers)
}

// Informers returns a cache of this cluster that is not yet started.
func (c *Cluster) Informers(config *rest.Config, options cache.Options) (cache.Cache, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.Timeout = -1, 0 // a request timeout would cut every watch short
	options.Mapper = c.Live.RESTMapper()
	informers, err := cache.New(config, options)
	if err != nil {
		return nil, fmt.Errorf("setting up watches: %w", err)
	}
	return informers, nil
}

// ErrRestored reports that the cluster has gone back in time under a process's watches.
var ErrRestored = errors.New("the workflow record is older than it was, as after a restore of etcd; starting afresh from what is stored")

// FailOnRestore waits until the context ends, or returns ErrRestored once the watches can no longer be trusted.
func (c *Cluster) FailOnRestore(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return nil
	case <-c.Store.Restored():
		return ErrRestored
	}
}

// Start runs informers until the context ends, and waits until they have read everything once.
func Start(ctx context.Context, informers cache.Cache) error {
	go func() { _ = informers.Start(ctx) }() // it fails only if started twice
	if !informers.WaitForCacheSync(ctx) {
		return context.Cause(ctx)
	}
	return nil
}
