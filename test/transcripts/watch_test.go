//go:build unix

package transcripts_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// watches keeps events back until deliverOne is called.
type watches struct {
	mu      sync.Mutex
	open    []*watcher
	pending []event
}

type watcher struct {
	request
	goType   reflect.Type
	selector labels.Selector
	stream   *io.PipeWriter
}

type event struct {
	Type   watch.EventType `json:"type"`
	Object runtime.Object  `json:"object"`
	to     *watcher
}

// watch serves the kind of watch that informers open, which begins with the objects that exist.
func (s *apiServer) watch(r request) (io.ReadCloser, error) {
	selection, err := r.selection()
	if err != nil {
		return nil, err
	}
	if !r.URL.Query().Has("sendInitialEvents") || !selection.FieldSelector.Empty() {
		return nil, errors.New("a watch must ask for initial events, and select by no field")
	}
	existing, err := s.list(r)
	if err != nil {
		return nil, err
	}
	bookmark := s.blank(r.kind).(client.Object)
	bookmark.SetResourceVersion("1")
	bookmark.SetAnnotations(map[string]string{metav1.InitialEventsAnnotationKey: "true"})

	body, stream := io.Pipe()
	context.AfterFunc(r.Context(), func() { _ = stream.Close() })
	w := &watcher{request: r, goType: reflect.TypeOf(bookmark), selector: selection.LabelSelector, stream: stream}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open = append(s.open, w)
	// These are kept back too, or an informer would race with the first look at whether it has synced.
	for _, obj := range existing.Items {
		s.pending = append(s.pending, event{Type: watch.Added, Object: obj, to: w})
	}
	s.pending = append(s.pending, event{Type: watch.Bookmark, Object: r.present(bookmark), to: w})
	return watchBody{body}, nil
}

// watchBody always ends cleanly. An error would become an event that nobody reads, and strand a goroutine of client-go.
type watchBody struct{ io.ReadCloser }

func (b watchBody) Read(into []byte) (int, error) {
	n, err := b.ReadCloser.Read(into)
	if err != nil {
		err = io.EOF
	}
	return n, err
}

func (w *watcher) sees(obj client.Object) bool {
	return reflect.TypeOf(obj) == w.goType && w.Context().Err() == nil &&
		(w.key.Namespace == "" || w.key.Namespace == obj.GetNamespace()) && w.selector.Matches(labels.Set(obj.GetLabels()))
}

// followed reports whether any watch is still open.
func (s *watches) followed() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.open, func(w *watcher) bool { return w.Context().Err() == nil })
}

func (s *watches) queue(before, after client.Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, w := range s.open {
		add := func(change watch.EventType, obj client.Object) {
			s.pending = append(s.pending, event{Type: change, Object: w.present(obj.DeepCopyObject().(client.Object)), to: w})
		}
		switch saw, sees := w.sees(before), w.sees(after); {
		case saw && sees:
			add(watch.Modified, after)
		case sees:
			add(watch.Added, after)
		case saw:
			add(watch.Deleted, before)
		}
	}
}

// deliverOne reports whether there was an event to deliver.
func (s *watches) deliverOne() bool {
	s.mu.Lock()
	if len(s.pending) == 0 {
		s.mu.Unlock()
		return false
	}
	next := s.pending[0]
	s.pending = s.pending[1:]
	s.mu.Unlock()
	_ = json.NewEncoder(next.to.stream).Encode(next) // the watch may have ended
	return true
}
