// Package memory stands in for the API server in tests that need thousands of runs.
//
// It keeps resource versions, generations and status subresources, and a write that
// changes nothing makes no new version. If it holds a kind's CRD, it serves that CRD's
// subresources and prunes by its schema. It has no other validation, and no defaults or watches.
package memory

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Store holds the objects. None is ever changed in place, so a copy of the whole is cheap.
type Store struct {
	// Changed is told of each change; before or after is nil if there is no object. It must change neither.
	Changed func(before, after client.Object)

	scheme *runtime.Scheme
	clock  clock.PassiveClock

	mu       sync.Mutex
	revision int
	// kinds has each kind's objects, sorted.
	kinds map[schema.GroupKind][]*object
	// deletions makes the UID of an object that is created again a new one, and the same in every run.
	deletions int
}

// object is one version of an object.
type object struct {
	key client.ObjectKey
	// content lacks the resource version, which served has.
	content, served fields
	// typed is unstructured if the scheme does not know the kind.
	typed client.Object
	// applied has what each field manager last applied.
	applied map[string]fields
}

// New returns an empty store.
func New(scheme *runtime.Scheme, clk clock.PassiveClock) *Store {
	return &Store{scheme: scheme, clock: clk, kinds: map[schema.GroupKind][]*object{}}
}

// Fork returns a copy that goes its own way.
func (s *Store) Fork() *Store {
	s.mu.Lock()
	defer s.mu.Unlock()
	return &Store{scheme: s.scheme, clock: s.clock, revision: s.revision, deletions: s.deletions, kinds: maps.Clone(s.kinds)}
}

// Revision counts the changes so far.
func (s *Store) Revision() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.revision
}

// Contents returns every object but for its resource version, as "Kind.group namespace/name". The caller must change none.
func (s *Store) Contents() map[string]map[string]any {
	s.mu.Lock()
	defer s.mu.Unlock()
	all := map[string]map[string]any{}
	for kind, objects := range s.kinds {
		for _, o := range objects {
			all[kind.String()+" "+o.key.String()] = o.content
		}
	}
	return all
}

func (s *Store) all(kind schema.GroupVersionKind) []*object {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.kinds[kind.GroupKind()]
}

func search(objects []*object, key client.ObjectKey) (int, *object) {
	i, found := slices.BinarySearchFunc(objects, key, func(o *object, key client.ObjectKey) int {
		return cmp.Or(cmp.Compare(o.key.Namespace, key.Namespace), cmp.Compare(o.key.Name, key.Name))
	})
	if !found {
		return i, nil
	}
	return i, objects[i]
}

func resourceOf(kind schema.GroupVersionKind) schema.GroupResource {
	resource, _ := meta.UnsafeGuessKindToResource(kind)
	return resource.GroupResource()
}

func conflict(r Request) error {
	return apierrors.NewConflict(resourceOf(r.Kind), r.Key.Name, errors.New("the object has been modified"))
}

func notFound(r Request) error { return apierrors.NewNotFound(resourceOf(r.Kind), r.Key.Name) }

// edit returns the content and the managers that an object should have; nil deletes it. Old is nil if there is none.
type edit func(old *object) (*object, error)

// write returns the object as it stands afterwards.
func (s *Store) write(r Request, change edit) (*object, error) {
	before, after, err := s.commit(r, change)
	if err == nil && !r.dryRun && s.Changed != nil && before.version() != after.version() {
		s.Changed(before.value(), after.value())
	}
	return after, err
}

func (o *object) value() client.Object {
	if o == nil {
		return nil
	}
	return o.typed
}

func (o *object) version() string {
	if o == nil {
		return ""
	}
	return o.typed.GetResourceVersion()
}

func (s *Store) commit(r Request, change edit) (before, after *object, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	objects := s.kinds[r.Kind.GroupKind()]
	i, before := search(objects, r.Key)
	if after, err = change(before); err == nil && after != nil {
		err = s.admit(r, before, after)
	}
	if err != nil || r.dryRun {
		return before, after, err
	}
	switch objects = slices.Clone(objects); {
	case after == nil:
		objects = slices.Delete(objects, i, i+1)
		s.deletions++
	case before == nil:
		objects = slices.Insert(objects, i, after)
	default:
		objects[i] = after
	}
	if s.kinds[r.Kind.GroupKind()] = objects; before.version() != after.version() {
		s.revision++
	}
	return before, after, nil
}

// admit makes a stored object of what a client has sent.
func (s *Store) admit(r Request, old, o *object) (err error) {
	d := s.definitionOf(r.Kind)
	if r.Status && !d.statusSubresource {
		return notFound(r)
	}
	if sent, _ := metadata(o.content)["resourceVersion"].(string); sent != "" && sent != old.version() {
		return conflict(r)
	}
	o.key = r.Key
	if r.Status && old != nil && d.schema == nil && statusField(old.typed).IsValid() {
		return s.admitStatus(old, o)
	}
	known, unknown := d.prune(o.content)
	if r.strict && len(unknown) > 0 {
		return unknownFields(r, unknown)
	}
	if o.content, o.typed, err = s.decode(r.Kind, s.withServerFields(r, d, old, known)); err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	// The Go type may have spelt out empty blocks that the schema lacks.
	o.content, _ = d.prune(o.content)
	if old != nil && reflect.DeepEqual(o.content, old.content) {
		o.content, o.served, o.typed = old.content, old.served, old.typed
		return nil
	}
	if r.Kind.Group != "" && (old == nil || !reflect.DeepEqual(d.specOf(o.content), d.specOf(old.content))) {
		o.typed.SetGeneration(o.typed.GetGeneration() + 1)
		o.content = withMetadata(o.content, fields{"generation": o.typed.GetGeneration()})
	}
	o.typed.SetResourceVersion(strconv.Itoa(s.revision + 1))
	o.served = withMetadata(o.content, fields{"resourceVersion": o.typed.GetResourceVersion()})
	return nil
}

// withServerFields puts back what this request may not change.
func (s *Store) withServerFields(r Request, d definition, old *object, sent fields) fields {
	if old == nil {
		if d.statusSubresource && r.Kind.Kind != "Node" {
			sent = with(sent, fields{"status": nil})
		}
		return withMetadata(sent, fields{
			"name": r.Key.Name, "generation": nil, "creationTimestamp": s.clock.Now().UTC().Format(time.RFC3339),
			"uid": fmt.Sprintf("%s/%s/%d", r.Kind.Kind, r.Key, s.deletions),
		})
	}
	if r.Status {
		return with(old.content, fields{"status": sent["status"]})
	}
	if d.statusSubresource {
		sent = with(sent, fields{"status": old.content["status"]})
	}
	kept := metadata(old.content)
	return withMetadata(sent, fields{"resourceVersion": nil, "generation": kept["generation"], "creationTimestamp": kept["creationTimestamp"], "uid": kept["uid"]})
}

// decode passes content through its Go type, so that two spellings of one object compare equal.
func (s *Store) decode(kind schema.GroupVersionKind, content fields) (fields, client.Object, error) {
	typeMeta := fields{"apiVersion": kind.GroupVersion().String(), "kind": kind.Kind}
	if !s.scheme.Recognizes(kind) {
		content = with(content, typeMeta)
		return content, &unstructured.Unstructured{Object: runtime.DeepCopyJSON(content)}, nil
	}
	typed, err := s.scheme.New(kind)
	if err != nil {
		return nil, nil, err
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(content, typed); err != nil {
		return nil, nil, err
	}
	typed.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
	content, err = runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	return with(content, typeMeta), typed.(client.Object), err
}

// specOf is the part of an object whose change raises its generation.
func (d definition) specOf(content fields) fields {
	if d.statusSubresource {
		return with(content, fields{"metadata": nil, "status": nil})
	}
	return with(content, fields{"metadata": nil})
}

// copyTo fills in a client's object, of whichever form.
func (o *object) copyTo(into client.Object) error {
	switch into := into.(type) {
	case runtime.Unstructured:
		into.SetUnstructuredContent(runtime.DeepCopyJSON(o.served))
	case *metav1.PartialObjectMetadata:
		into.ObjectMeta = *meta.AsPartialObjectMetadata(o.typed).ObjectMeta.DeepCopy()
	default:
		if reflect.TypeOf(into) != reflect.TypeOf(o.typed) {
			return fmt.Errorf("cannot read a %T into a %T", o.typed, into)
		}
		reflect.ValueOf(into).Elem().Set(reflect.ValueOf(o.typed.DeepCopyObject()).Elem())
	}
	return nil
}
