// Package native is the driver for clusters that run our own operator: it renders the operands and applies them.
package native

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
)

// fieldManager is stock's. Under another name, the containers and volumes that
// stock applied would stay merged into ours after a takeover.
const fieldManager = "cluster-network-operator/operconfig"

// Operands applies and prunes the rendered objects. What it remembers only saves
// requests; the label on each object is the inventory.
type Operands struct {
	owner
	live   client.Client
	cached client.Reader
	// watch starts watching a kind; nil where nothing is cached.
	watch func(context.Context, client.Object) (synced func() bool, err error)

	synced      map[schema.GroupVersionKind]func() bool
	absentUntil map[schema.GroupVersionKind]time.Time
	written     map[ref]write
	crds        sets.Set[string]
	crdsUntil   time.Time
}

// owner keeps one set of operands apart from another, so that neither prunes the other's.
type owner struct {
	label   client.MatchingLabels
	manager string
	kinds   []schema.GroupVersionKind
	// namespace is empty if the operands may be in any.
	namespace string
}

// ref names an object.
type ref struct {
	schema.GroupKind
	client.ObjectKey
}

func refOf(obj *unstructured.Unstructured) ref {
	return ref{obj.GroupVersionKind().GroupKind(), client.ObjectKeyFromObject(obj)}
}

func (r ref) String() string {
	if r.Namespace == "" {
		return r.Kind + " " + r.Name
	}
	return r.Kind + " " + r.ObjectKey.String()
}

// write is our last apply of an object.
type write struct{ hash, resourceVersion string }

// deleted stands for the hash where our last write was a deletion.
const deleted = "deleted"

// NewOperands returns Operands that read straight from the API server.
func NewOperands(live client.Client) *Operands {
	return &Operands{
		owner: owner{label: managed(), manager: fieldManager, kinds: ownedKinds()},
		live:  live, cached: live,
		synced: map[schema.GroupVersionKind]func() bool{}, absentUntil: map[schema.GroupVersionKind]time.Time{}, written: map[ref]write{},
	}
}

// CacheOptions keep the operands, and no other object of their kinds.
func CacheOptions() cache.Options {
	return cache.Options{
		Scheme:               kube.Scheme(),
		DefaultLabelSelector: labels.SelectorFromSet(labels.Set(managed())),
		DefaultTransform:     cache.TransformStripManagedFields(),
	}
}

func managed() client.MatchingLabels { return client.MatchingLabels{names.ManagedLabel: "true"} }

// Watch reads through the informers from now on, and calls wake when an operand changes.
func (o *Operands) Watch(informers cache.Cache, wake func()) {
	o.cached = informers
	o.watch = func(ctx context.Context, kind client.Object) (func() bool, error) {
		if err := kube.OnChange(ctx, informers, kind, wake); err != nil {
			return nil, err
		}
		informer, err := informers.GetInformer(ctx, kind, cache.BlockUntilSynced(false))
		if err != nil {
			return nil, err
		}
		// A deletion from before the cache filled raises no event.
		go func() {
			select {
			case <-informer.HasSyncedChecker().Done():
				wake()
			case <-ctx.Done():
			}
		}()
		return informer.HasSynced, nil
	}
}

// cacheFilled watches a kind from now on. Until its cache has filled, the API server
// is read instead: waiting for each kind in turn would hold up every start by seconds.
func (o *Operands) cacheFilled(ctx context.Context, kind schema.GroupVersionKind) (bool, error) {
	if o.watch == nil {
		return true, nil
	}
	if o.synced[kind] == nil {
		synced, err := o.watch(ctx, blank(kind))
		if err != nil {
			return false, err
		}
		o.synced[kind] = synced
	}
	return o.synced[kind](), nil
}

func blank(kind schema.GroupVersionKind) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	obj.SetGroupVersionKind(kind)
	return obj
}

// stamp marks a rendered object as ours, with a digest of its content.
func stamp(obj *unstructured.Unstructured, label client.MatchingLabels) error {
	content, err := json.Marshal(obj.Object)
	if err != nil {
		return fmt.Errorf("encoding %s: %w", refOf(obj), err)
	}
	obj.SetLabels(labels.Merge(obj.GetLabels(), labels.Set(label)))
	obj.SetAnnotations(labels.Merge(obj.GetAnnotations(), labels.Set{names.HashAnnotation: fmt.Sprintf("%.8x", sha256.Sum256(content))}))
	return nil
}

func hashOf(obj *unstructured.Unstructured) string { return obj.GetAnnotations()[names.HashAnnotation] }

// read returns the object as it stands, or nil. The cache is believed only if it has caught up with our last write.
func (o *Operands) read(ctx context.Context, kind schema.GroupVersionKind, key client.ObjectKey) (*unstructured.Unstructured, error) {
	filled, err := o.cacheFilled(ctx, kind)
	if err != nil {
		return nil, err
	}
	obj := blank(kind)
	last, wrote := o.written[ref{kind.GroupKind(), key}]
	if filled && o.cached.Get(ctx, key, obj) == nil {
		order, err := resourceversion.CompareResourceVersion(obj.GetResourceVersion(), last.resourceVersion)
		if !wrote || err == nil && (order > 0 || order == 0 && last.hash != deleted) {
			return obj, nil
		}
	}
	if err := o.live.Get(ctx, key, obj); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return obj, nil
}
