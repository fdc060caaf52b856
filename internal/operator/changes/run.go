// Package changes runs the NetworkChange objects of a cluster, one at a time and each once.
//
// It plans and submits each through package control, as cnoctl apply -f does with the same text.
// It advances no workflow: whoever does that for the command line does it for these too.
package changes

import (
	"context"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/config/networkchange"
	"github.com/cnoctl/cnoctl/internal/driver/stock"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/operator/controllers"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
)

// Watches wake the loop. These are how long it sleeps if none does.
const (
	resync     = 3 * time.Minute
	afterError = 5 * time.Second
	atOnce     = time.Millisecond
)

func resource() schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: networkchange.Group, Version: networkchange.Version, Resource: networkchange.Plural}
}

type controller struct {
	config  *rest.Config
	cluster *cluster.Cluster
	objects dynamic.ResourceInterface
	// mode is the operator under which this process has a say.
	mode cluster.Mode
	// attempts holds the last refusal of each object that has yet to start.
	attempts map[types.UID]*attempt
}

// Run runs NetworkChanges until the context ends. Until the cluster has one, it only watches for it.
// Natively the caller must be the leader. Beside stock it takes a lease under this identity.
func Run(ctx context.Context, config *rest.Config, mode cluster.Mode, identity string) error {
	api, err := dynamic.NewForConfig(cluster.WithTimeout(config))
	if err != nil {
		return err
	}
	watcher, err := metadata.NewForConfig(config)
	if err != nil {
		return err
	}
	c := &controller{config: config, objects: api.Resource(resource()), mode: mode, attempts: map[types.UID]*attempt{}}
	changed := &kube.Signal{}
	wake := changed.Subscribe()
	tellOfOldRole := sync.OnceFunc(func() {
		log.FromContext(ctx).Info("this role may not watch NetworkChanges, so none is run; apply this release's manifests to change that")
	})
	objects := controllers.Watch{Resource: resource(), Optional: true, Denied: func(error) { tellOfOldRole() }}
	if err := objects.Start(ctx, watcher, changed.Raise); err != nil {
		return err
	}
	if !c.awaitFirst(ctx, wake) {
		return nil
	}

	// A connection of its own has no cache to lag, and its searches for optional kinds hold up no workflow.
	if c.cluster, err = cluster.Connect(config); err != nil {
		return err
	}
	for _, record := range []string{names.AppliedConfigMap, names.JournalConfigMap} {
		if err := controllers.Named("", "configmaps", names.Namespace, record).Start(ctx, watcher, changed.Raise); err != nil {
			return err
		}
	}
	if mode == cluster.Native {
		c.loop(ctx, wake)
		return nil
	}
	// The runner's own lease would not do: while a cnoctl held that, a pause from Git would go unheard.
	report := func(err error) {
		if err != nil {
			log.FromContext(ctx).Error(err, "no NetworkChange is run")
		}
	}
	return stock.WhileHolding(ctx, config, names.ChangesLease, identity, report, func(ctx context.Context) { c.loop(ctx, wake) })
}

// awaitFirst reports whether the cluster has come to hold a NetworkChange before the context ended.
func (c *controller) awaitFirst(ctx context.Context, wake <-chan struct{}) bool {
	var retry <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return false
		case <-wake:
		case <-retry:
		}
		list, err := c.objects.List(ctx, metav1.ListOptions{Limit: 1})
		switch retry = nil; {
		case kube.Absent(err), apierrors.IsForbidden(err): // the watch tells when that is over
		case err != nil:
			retry = time.After(afterError)
		case len(list.Items) > 0:
			return true
		}
	}
}

func (c *controller) loop(ctx context.Context, wake <-chan struct{}) {
	for ctx.Err() == nil {
		again, err := c.reconcile(ctx)
		switch {
		case store.Raced(err):
			again = atOnce
		case err != nil && ctx.Err() == nil:
			log.FromContext(ctx).Error(err, "running the NetworkChanges")
			again = afterError
		}
		kube.Idle(ctx, wake, again)
	}
}
