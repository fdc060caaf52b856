// Package record keeps the applied spec, the checkpoint and the journal in the cluster.
package record

import (
	"context"
	"errors"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/names"
)

// ErrStale reports a read older than something already seen. Reading again cures it.
var ErrStale = errors.New("read an older copy of the workflow record")

// Store reads and writes the two ConfigMaps. Every write is conditional on the
// version that was read, so of two writers one loses and must read again.
type Store struct {
	client    client.Client
	namespace string

	mu   sync.Mutex
	seen map[string]string // the newest resourceVersion of each ConfigMap
}

// NewStore returns a Store over a client that reads from the API server, not a cache.
func NewStore(live client.Client) *Store { return NewStoreIn(live, names.Namespace) }

// NewStoreIn is NewStore for the records of another namespace.
func NewStoreIn(live client.Client, namespace string) *Store {
	return &Store{client: live, namespace: namespace, seen: map[string]string{}}
}

// get returns nil for a ConfigMap that does not exist.
func (s *Store) get(ctx context.Context, name string) (*corev1.ConfigMap, error) {
	cm := &corev1.ConfigMap{}
	err := s.client.Get(ctx, client.ObjectKey{Namespace: s.namespace, Name: name}, cm)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading ConfigMap %s: %w", name, err)
	}
	return cm, s.note(cm)
}

// note refuses to go back in time: acting on an old copy would undo a later step.
func (s *Store) note(cm *corev1.ConfigMap) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := cm.Name + "/" + string(cm.UID)
	if order, err := resourceversion.CompareResourceVersion(cm.ResourceVersion, s.seen[key]); err == nil && order < 0 {
		return ErrStale
	}
	s.seen[key] = cm.ResourceVersion
	return nil
}

// put changes a ConfigMap as it was read, or creates it if it was absent.
// It patches, so that the keys of other writers are left alone.
func (s *Store) put(ctx context.Context, name string, read *corev1.ConfigMap, change func(*corev1.ConfigMap)) (*corev1.ConfigMap, error) {
	cm := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: name}}
	if read != nil {
		cm = read.DeepCopy()
	}
	if cm.Data == nil {
		cm.Data = map[string]string{}
	}
	change(cm)
	var err error
	if read == nil {
		err = s.client.Create(ctx, cm, client.FieldOwner(names.FieldManager))
	} else {
		err = s.client.Patch(ctx, cm, client.MergeFromWithOptions(read, client.MergeFromWithOptimisticLock{}), client.FieldOwner(names.FieldManager))
	}
	if err != nil {
		return nil, fmt.Errorf("writing ConfigMap %s: %w", name, err)
	}
	return cm, s.note(cm)
}

// Raced reports whether an error only means that someone else wrote first.
func Raced(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || errors.Is(err, ErrStale)
}
