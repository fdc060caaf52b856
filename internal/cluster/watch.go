package cluster

import (
	"context"
	"errors"
	"fmt"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/internal/names"
)

// CacheOptions keep only the objects, and the fields, that are read.
func CacheOptions() cache.Options {
	return cache.Options{
		DefaultNamespaces: map[string]cache.Config{names.Namespace: {}},
		DefaultTransform:  cache.TransformStripManagedFields(),
		ByObject:          map[client.Object]cache.ByObject{&corev1.Node{}: {Transform: mco.TrimNode}},
	}
}

func metadataOf(apiVersion, kind string) client.Object {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: apiVersion, Kind: kind}}
}

// Watch tells the pacer whenever something that a workflow depends on changes, and
// serves Cached from the informers. A kind that the cluster lacks is skipped.
func (c *Cluster) Watch(ctx context.Context, informers cache.Cache, pacer *Pacer) error {
	for _, kind := range []client.Object{
		&operv1.Network{}, &configv1.Network{}, &configv1.Infrastructure{}, metadataOf("v1", "ConfigMap"),
		&corev1.Node{}, &mcfgv1.MachineConfigPool{}, &mcfgv1.ControllerConfig{},
		metadataOf(mcfgv1.GroupVersion.String(), "MachineConfig"),
	} {
		if err := kube.Listen(ctx, informers, kind, pacer.Changed); err != nil && !kube.Absent(err) {
			return fmt.Errorf("watching %T: %w", kind, err)
		}
	}
	c.Cached = informers
	return nil
}

// Watching returns a copy of the Cluster with informers of its own, which run
// until the context ends, and the signal that they raise.
func (c *Cluster) Watching(ctx context.Context, config *rest.Config) (*Cluster, *kube.Signal, error) {
	informers, err := c.Informers(config, CacheOptions())
	if err != nil {
		return nil, nil, err
	}
	watched, changed := *c, &kube.Signal{}
	if err := watched.Watch(ctx, informers, c.Paced(changed.Raise)); err != nil {
		return nil, nil, err
	}
	return &watched, changed, kube.StartInformers(ctx, informers)
}

// Informers returns a cache of this cluster that is not yet started.
func (c *Cluster) Informers(config *rest.Config, options cache.Options) (cache.Cache, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.Timeout = -1, 0 // a request timeout would cut every watch short
	options.Scheme, options.Mapper = c.Live.Scheme(), c.Live.RESTMapper()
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
