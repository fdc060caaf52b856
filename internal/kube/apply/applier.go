// Package apply keeps a set of rendered objects in a cluster: it applies them server-side, repairs drift,
// and prunes what is no longer rendered. It knows nothing of what the objects are for.
package apply

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/kube"
)

// Applier applies and prunes the rendered objects. What it remembers only saves
// requests; the label on each object is the inventory.
type Applier struct {
	owner  Owner
	now    func() time.Time
	live   client.Client
	cached client.Reader
	// watch starts watching a kind; nil where nothing is cached.
	watch func(context.Context, client.Object) (synced func() bool, err error)

	synced      map[schema.GroupVersionKind]func() bool
	absentUntil map[schema.GroupVersionKind]time.Time
	written     map[Ref]write
	crds        definitions
	stuck       stuckFinder
}

// Owner keeps one set of operands apart from another, so that neither prunes the other's.
type Owner struct {
	Label        client.MatchingLabels
	FieldManager string
	// Kinds are searched for objects to prune, in this order.
	Kinds []schema.GroupVersionKind
	// Namespace is empty if the operands may be in any.
	Namespace string
}

// write is our last apply of an object.
type write struct{ hash, resourceVersion string }

// deleted stands for the hash where our last write was a deletion.
const deleted = "deleted"

// New returns an Applier that reads straight from the API server.
func New(live client.Client, now func() time.Time, owner Owner) *Applier {
	return &Applier{
		owner: owner, now: now, live: live, cached: live,
		synced:      map[schema.GroupVersionKind]func() bool{},
		absentUntil: map[schema.GroupVersionKind]time.Time{},
		written:     map[Ref]write{},
		crds:        definitions{final: map[string]bool{}},
	}
}

// CacheOptions cache the owner's objects, and no others of their kinds.
func (o Owner) CacheOptions() cache.Options {
	options := cache.Options{
		DefaultLabelSelector: labels.SelectorFromSet(labels.Set(o.Label)),
		DefaultTransform:     cache.TransformStripManagedFields(),
	}
	if o.Namespace != "" {
		options.DefaultNamespaces = map[string]cache.Config{o.Namespace: {}}
	}
	return options
}

// Watch reads through the informers from now on, and calls wake when an operand changes.
func (a *Applier) Watch(informers cache.Cache, wake func()) {
	a.Listen(informers, func(_, _ client.Object) { wake() })
}

// Listen is Watch for a caller that needs to know what changed.
func (a *Applier) Listen(informers cache.Cache, changed kube.Listener) {
	a.cached = newTypedDaemonSets(informers)
	a.watch = func(ctx context.Context, kind client.Object) (func() bool, error) {
		if err := kube.Listen(ctx, informers, kind, changed); err != nil {
			return nil, err
		}
		informer, err := informers.GetInformer(ctx, kind, cache.BlockUntilSynced(false))
		if err != nil {
			return nil, err
		}
		// A deletion from before the cache synced raises no event.
		go func() {
			select {
			case <-informer.HasSyncedChecker().Done():
				changed(nil, nil)
			case <-ctx.Done():
			}
		}()
		return informer.HasSynced, nil
	}
}

// cacheSynced watches a kind from now on. Until its cache has synced, the API server
// is read instead: waiting for each kind in turn would hold up every start by seconds.
func (a *Applier) cacheSynced(ctx context.Context, kind schema.GroupVersionKind) (bool, error) {
	if a.watch == nil {
		return true, nil
	}
	if a.synced[kind] == nil {
		synced, err := a.watch(ctx, cachedForm(kind))
		if err != nil {
			return false, err
		}
		a.synced[kind] = synced
	}
	return a.synced[kind](), nil
}

// Read returns the live object, or nil if there is none. It asks the API server if the cache is stale.
// The object may be the cache's own, so callers must not modify it.
func (a *Applier) Read(
	ctx context.Context, kind schema.GroupVersionKind, key client.ObjectKey,
) (*unstructured.Unstructured, error) {
	synced, err := a.cacheSynced(ctx, kind)
	if err != nil {
		return nil, err
	}
	obj := blank(kind)
	if synced {
		// An object that lacks our label is not cached, so a miss proves nothing.
		err := a.cached.Get(ctx, key, obj, client.UnsafeDisableDeepCopy)
		if err == nil && a.includesLastWrite(Ref{kind.GroupKind(), key}, obj.GetResourceVersion()) {
			return obj, nil
		}
	}
	obj = blank(kind) // or the answer would be decoded into the cache's own object
	if err := a.live.Get(ctx, key, obj); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return obj, nil
}

// includesLastWrite reports whether a cached version of an object has caught up with our last write to it.
func (a *Applier) includesLastWrite(key Ref, cachedVersion string) bool {
	last, wrote := a.written[key]
	if !wrote {
		return true
	}
	order, err := resourceversion.CompareResourceVersion(cachedVersion, last.resourceVersion)
	if err != nil {
		return false
	}
	// For a deletion we know only the version that it removed.
	if last.hash == deleted {
		return order > 0
	}
	return order >= 0
}
