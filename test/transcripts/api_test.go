//go:build unix

package transcripts_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	apiAddress = "http://api.sandbox.invalid"
	kubeconfig = `{apiVersion: v1, kind: Config, current-context: cnoctl-sandbox,
  contexts: [{name: cnoctl-sandbox, context: {cluster: sandbox}}],
  clusters: [{name: sandbox, cluster: {server: "` + apiAddress + `"}}]}`
)

// resourcePath has the group, the namespace, the resource, the name and the subresource.
var resourcePath = regexp.MustCompile(`^/(?:api|apis/([^/]+))/v1(?:/namespaces/([^/]+))?/([^/]+)(?:/([^/]+))?(?:/([^/]+))?$`)

// apiServer serves a store in memory to client-go, with no socket, which synctest could not wait for.
type apiServer struct {
	store   client.Client
	decoder runtime.Decoder
	catalog

	// serving keeps a write from falling between a watch's first list and its events.
	serving sync.Mutex
	watches
	polls idlePolls
}

func newAPIServer(store client.Client) *apiServer {
	return &apiServer{
		store: store, decoder: serializer.NewCodecFactory(store.Scheme()).UniversalDeserializer(), catalog: newCatalog(store.Scheme()),
	}
}

// request is one for a resource.
type request struct {
	*http.Request
	kind   schema.GroupVersionKind
	key    client.ObjectKey
	status bool
	body   []byte
}

func (s *apiServer) RoundTrip(r *http.Request) (*http.Response, error) {
	isPoll := r.Method == http.MethodGet && !r.URL.Query().Has("watch") && s.discovery[r.URL.Path] == nil && s.followed()
	if isPoll {
		s.polls.hold(r.Context())
	}
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	s.serving.Lock()
	defer s.serving.Unlock()
	response := &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {runtime.ContentTypeJSON}}, Request: r}
	answer, err := s.serve(r)
	if refusal, is := errors.AsType[*apierrors.StatusError](err); is {
		status := refusal.Status()
		status.APIVersion, status.Kind = "v1", "Status"
		answer, response.StatusCode = status, int(status.Code)
	} else if err != nil {
		return nil, err
	}
	if stream, is := answer.(io.ReadCloser); is {
		response.Body = stream
		return response, nil
	}
	text, err := json.Marshal(answer)
	response.Body = io.NopCloser(bytes.NewReader(text))
	return response, err
}

func (s *apiServer) serve(raw *http.Request) (answer any, err error) {
	if document, found := s.discovery[raw.URL.Path]; found {
		return document, nil
	}
	path := resourcePath.FindStringSubmatch(raw.URL.Path)
	if path == nil {
		return nil, apierrors.NewNotFound(schema.GroupResource{}, raw.URL.Path)
	}
	resource := schema.GroupResource{Group: path[1], Resource: path[3]}
	r := request{Request: raw, kind: s.kinds[resource], key: client.ObjectKey{Namespace: path[2], Name: path[4]}, status: path[5] == "status"}
	if r.kind.Empty() || path[5] != "" && !r.status {
		return nil, apierrors.NewNotFound(resource, r.key.Name)
	}
	if raw.Body != nil {
		if r.body, err = io.ReadAll(raw.Body); err != nil {
			return nil, err
		}
	}
	switch {
	case r.URL.Query().Has("watch"):
		return s.watch(r)
	case r.key.Name == "" && r.Method == http.MethodGet:
		return s.list(r)
	}
	obj := s.blank(r.kind).(client.Object)
	obj.SetNamespace(r.key.Namespace)
	obj.SetName(r.key.Name)
	if r.Method == http.MethodPost || r.Method == http.MethodPut {
		if _, _, err := s.decoder.Decode(r.body, &r.kind, obj); err != nil {
			return nil, err
		}
	}
	if err := s.carryOut(r, obj); err != nil {
		return nil, err
	}
	return r.present(obj), nil
}

func (s *apiServer) blank(kind schema.GroupVersionKind) runtime.Object {
	if obj, err := s.store.Scheme().New(kind); err == nil {
		return obj
	}
	var untyped runtime.Object = &unstructured.Unstructured{}
	if strings.HasSuffix(kind.Kind, "List") {
		untyped = &unstructured.UnstructuredList{}
	}
	untyped.GetObjectKind().SetGroupVersionKind(kind)
	return untyped
}

func (s *apiServer) carryOut(r request, obj client.Object) error {
	ctx, query := r.Context(), r.URL.Query()
	dryRun := query["dryRun"]
	patch := client.RawPatch(types.PatchType(r.Header.Get("Content-Type")), r.body)
	patching := client.PatchOptions{DryRun: dryRun, FieldManager: query.Get("fieldManager")}
	switch {
	case r.Method == http.MethodGet:
		return s.store.Get(ctx, r.key, obj)
	case r.Method == http.MethodPost:
		return s.store.Create(ctx, obj, &client.CreateOptions{DryRun: dryRun})
	case r.Method == http.MethodPut && r.status:
		return s.store.Status().Update(ctx, obj, &client.SubResourceUpdateOptions{UpdateOptions: client.UpdateOptions{DryRun: dryRun}})
	case r.Method == http.MethodPut:
		return s.store.Update(ctx, obj, &client.UpdateOptions{DryRun: dryRun})
	case r.Method == http.MethodPatch && r.status:
		return s.store.Status().Patch(ctx, obj, patch, &client.SubResourcePatchOptions{PatchOptions: patching})
	case r.Method == http.MethodPatch:
		return s.store.Patch(ctx, obj, patch, &patching)
	case r.Method == http.MethodDelete:
		return s.remove(r, obj)
	}
	return fmt.Errorf("the method %s is not served", r.Method)
}

func (s *apiServer) remove(r request, obj client.Object) error {
	var sent metav1.DeleteOptions
	if _, _, err := s.decoder.Decode(r.body, new(r.kind.GroupVersion().WithKind("DeleteOptions")), &sent); err != nil {
		return err
	}
	options := client.DeleteOptions{DryRun: sent.DryRun, Preconditions: sent.Preconditions}
	if r.key.Name != "" {
		return s.store.Delete(r.Context(), obj, &options)
	}
	selection, err := r.selection()
	if err != nil {
		return err
	}
	return s.store.DeleteAllOf(r.Context(), obj, &client.DeleteAllOfOptions{ListOptions: selection, DeleteOptions: options})
}

func (r request) selection() (client.ListOptions, error) {
	byLabel, err1 := labels.Parse(r.URL.Query().Get("labelSelector"))
	byField, err2 := fields.ParseSelector(r.URL.Query().Get("fieldSelector"))
	return client.ListOptions{Namespace: r.key.Namespace, LabelSelector: byLabel, FieldSelector: byField}, errors.Join(err1, err2)
}

type objectList struct {
	metav1.TypeMeta
	Items []runtime.Object `json:"items"`
}

func (s *apiServer) list(r request) (*objectList, error) {
	selection, err := r.selection()
	if err != nil {
		return nil, err
	}
	stored := s.blank(r.kind.GroupVersion().WithKind(r.kind.Kind + "List")).(client.ObjectList)
	if err := s.store.List(r.Context(), stored, &selection); err != nil {
		return nil, err
	}
	list := &objectList{Items: []runtime.Object{}}
	list.APIVersion, list.Kind = r.presentedKind().ToAPIVersionAndKind()
	list.Kind += "List"
	return list, meta.EachListItem(stored, func(item runtime.Object) error {
		list.Items = append(list.Items, r.present(item.(client.Object)))
		return nil
	})
}

func (r request) presentedKind() schema.GroupVersionKind {
	if strings.Contains(r.Header.Get("Accept"), "as=PartialObjectMetadata") {
		return metav1.SchemeGroupVersion.WithKind("PartialObjectMetadata")
	}
	return r.kind
}

// present gives an object the form that was asked for. It may change the object.
func (r request) present(obj client.Object) runtime.Object {
	kind := r.presentedKind()
	if kind != r.kind {
		obj = meta.AsPartialObjectMetadata(obj)
	}
	obj.GetObjectKind().SetGroupVersionKind(kind)
	return obj
}
