// Package store keeps the applied spec, the checkpoint and the journal in the cluster.
//
// In a checkpoint, each step's spec is a merge patch against the one before, and once the journal has the ending only
// a stub without the plan is left. Whatever can start can be aborted: if the abort of a very large spec would not
// fit, its repeated parts are stored once, and if the aborted plan changed those parts, only its outline is kept.
package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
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
	// FindReader, if set, names whoever must be able to read what is written. Nil is nobody.
	FindReader func(context.Context) (*Reader, error)

	client    client.Client
	namespace string

	mu   sync.Mutex
	seen map[string]sighting // by keyOf
	// restored is closed, and replaced, when the records turn out to have gone back in time.
	restored chan struct{}
}

// sighting is the newest copy of a ConfigMap that has been read or written.
type sighting struct {
	version string
	// doubts counts the reads in a row that gave an older copy.
	doubts int
}

func keyOf(cm *corev1.ConfigMap) string { return cm.Name + "/" + string(cm.UID) }

func (s sighting) newerThan(cm *corev1.ConfigMap) bool {
	order, err := resourceversion.CompareResourceVersion(s.version, cm.ResourceVersion)
	return err == nil && order > 0
}

// mostDoubts is how many reads in a row may give an older copy before that counts as what is stored.
// The API server's reads are consistent, so an older copy that lasts means that etcd was restored.
const mostDoubts = 5

// NewStore returns a Store over a client that reads from the API server, not a cache.
func NewStore(live client.Client) *Store { return NewStoreIn(live, names.Namespace) }

// NewStoreIn is NewStore for the records of another namespace.
func NewStoreIn(live client.Client, namespace string) *Store {
	return &Store{client: live, namespace: namespace, seen: map[string]sighting{}, restored: make(chan struct{})}
}

// get returns nil for a ConfigMap that does not exist.
func (s *Store) get(ctx context.Context, name string) (*corev1.ConfigMap, error) {
	// A save that overlaps this read may rightly be newer than its answer.
	before := s.sightings()
	cm := &corev1.ConfigMap{}
	err := s.client.Get(ctx, client.ObjectKey{Namespace: s.namespace, Name: name}, cm)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading ConfigMap %s: %w", name, err)
	}
	// Acting on an old copy would undo a later step.
	if before[keyOf(cm)].newerThan(cm) {
		s.doubt(keyOf(cm))
		return nil, ErrStale
	}
	s.note(cm)
	return cm, nil
}

func (s *Store) sightings() map[string]sighting {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.seen)
}

func (s *Store) note(cm *corev1.ConfigMap) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.seen[keyOf(cm)].newerThan(cm) {
		s.seen[keyOf(cm)] = sighting{version: cm.ResourceVersion}
	}
}

// doubt counts an older copy. After too many, the Store forgets all that it has seen, and so reads as a new process would.
func (s *Store) doubt(key string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	last := s.seen[key]
	last.doubts++
	s.seen[key] = last
	if last.doubts >= mostDoubts {
		clear(s.seen)
		close(s.restored)
		s.restored = make(chan struct{})
	}
}

// Restored returns a channel that is closed when the records next turn out to have gone back in time.
// Watches then wait for versions that are yet to come, so they must be started afresh.
func (s *Store) Restored() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.restored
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
	s.note(cm)
	return cm, nil
}

// Raced reports whether an error only means that someone else wrote first.
func Raced(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || errors.Is(err, ErrStale)
}
