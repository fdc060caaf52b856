package memory

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// Request is one call of a client.
type Request struct {
	// Verb is get, list, create, update, patch, delete or deletecollection. An apply is a patch.
	Verb string
	Kind schema.GroupVersionKind
	Key  client.ObjectKey
	// Status is set for the status subresource.
	Status bool
	dryRun bool
	// strict refuses the fields that would otherwise be pruned.
	strict bool
}

// Writes reports whether the request may change something.
func (r Request) Writes() bool { return r.Verb != "get" && r.Verb != "list" && !r.dryRun }

func (r Request) String() string {
	text := fmt.Sprintf("%s %s %s", r.Verb, r.Kind.GroupKind(), r.Key.Name)
	if r.Status {
		text += "/status"
	}
	return text
}

// Hook stands between a client and the store. It may have any store serve the request, or none.
type Hook func(r Request, serve func(*Store) error) error

type storeClient struct {
	// Client is nil: it stands for the methods that nothing here calls.
	client.Client
	scheme *runtime.Scheme
	hook   Hook
}

// Client returns a client of the store.
func (s *Store) Client() client.Client {
	return s.Through(func(_ Request, serve func(*Store) error) error { return serve(s) })
}

// Through returns a client whose every request goes to a hook.
func (s *Store) Through(hook Hook) client.Client { return storeClient{scheme: s.scheme, hook: hook} }

func (c storeClient) Scheme() *runtime.Scheme { return c.scheme }

func (c storeClient) GroupVersionKindFor(obj runtime.Object) (schema.GroupVersionKind, error) {
	return apiutil.GVKForObject(obj, c.scheme)
}

func (c storeClient) Get(_ context.Context, key client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	kind, err := c.GroupVersionKindFor(obj)
	if err != nil {
		return err
	}
	r := Request{Verb: "get", Kind: kind, Key: key}
	return c.hook(r, func(s *Store) error {
		if _, found := search(s.all(kind), key); found != nil {
			return found.copyTo(obj)
		}
		return notFound(r)
	})
}

func (c storeClient) List(_ context.Context, list client.ObjectList, opts ...client.ListOption) error {
	kind, err := c.GroupVersionKindFor(list)
	if err != nil {
		return err
	}
	kind.Kind = strings.TrimSuffix(kind.Kind, "List")
	options := new(client.ListOptions).ApplyOptions(opts)
	return c.hook(Request{Verb: "list", Kind: kind}, func(s *Store) error {
		var items []runtime.Object
		for _, o := range s.all(kind) {
			if !o.selectedBy(options) {
				continue
			}
			item := o.itemOf(list)
			if !ptr.Deref(options.UnsafeDisableDeepCopy, false) {
				item = item.DeepCopyObject()
			}
			items = append(items, item)
		}
		return meta.SetList(list, items)
	})
}

func (o *object) selectedBy(options *client.ListOptions) bool {
	if options.FieldSelector != nil {
		for _, wanted := range options.FieldSelector.Requirements() {
			if value, _, _ := unstructured.NestedString(o.content, strings.Split(wanted.Field, ".")...); value != wanted.Value {
				return false
			}
		}
	}
	return (options.Namespace == "" || options.Namespace == o.key.Namespace) &&
		(options.LabelSelector == nil || options.LabelSelector.Matches(labels.Set(o.typed.GetLabels())))
}

func (o *object) itemOf(list client.ObjectList) runtime.Object {
	switch list.(type) {
	case *unstructured.UnstructuredList:
		return &unstructured.Unstructured{Object: o.served}
	case *metav1.PartialObjectMetadataList:
		return meta.AsPartialObjectMetadata(o.typed)
	}
	return o.typed
}

// send makes a write, and answers into obj.
func (c storeClient) send(r Request, obj client.Object, change func(Request, *object) (*object, error)) (err error) {
	if r.Kind, err = c.GroupVersionKindFor(obj); err != nil {
		return err
	}
	r.Key = client.ObjectKeyFromObject(obj)
	var stored *object
	err = c.hook(r, func(s *Store) (err error) {
		if r.Key.Name == "" {
			r.Key.Name = obj.GetGenerateName() + strconv.Itoa(s.Revision())
		}
		stored, err = s.write(r, func(old *object) (*object, error) { return change(r, old) })
		return err
	})
	if err != nil || stored == nil {
		return err
	}
	return stored.copyTo(obj)
}

func isStrict(validation string) bool { return validation == metav1.FieldValidationStrict }

func contentOf(obj client.Object) (fields, error) {
	if u, is := obj.(runtime.Unstructured); is {
		return runtime.DeepCopyJSON(u.UnstructuredContent()), nil
	}
	return runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
}

func (c storeClient) Create(_ context.Context, obj client.Object, opts ...client.CreateOption) error {
	options := new(client.CreateOptions).ApplyOptions(opts)
	request := Request{Verb: "create", dryRun: len(options.DryRun) > 0, strict: isStrict(options.FieldValidation)}
	return c.send(request, obj, func(r Request, old *object) (*object, error) {
		if old != nil {
			return nil, apierrors.NewAlreadyExists(resourceOf(r.Kind), r.Key.Name)
		}
		content, err := contentOf(obj)
		return &object{content: content}, err
	})
}

func (c storeClient) Update(_ context.Context, obj client.Object, opts ...client.UpdateOption) error {
	options := new(client.UpdateOptions).ApplyOptions(opts)
	return c.update(Request{dryRun: len(options.DryRun) > 0, strict: isStrict(options.FieldValidation)}, obj)
}

func (c storeClient) update(r Request, obj client.Object) error {
	r.Verb = "update"
	return c.send(r, obj, func(r Request, old *object) (*object, error) {
		if old == nil {
			return nil, notFound(r)
		}
		convert := contentOf
		if r.Status {
			convert = statusOf
		}
		content, err := convert(obj)
		return &object{content: content, applied: old.applied}, err
	})
}

func (c storeClient) Patch(_ context.Context, obj client.Object, patch client.Patch, opts ...client.PatchOption) error {
	return c.patch(Request{}, obj, patch, new(client.PatchOptions).ApplyOptions(opts))
}

func (c storeClient) patch(r Request, obj client.Object, patch client.Patch, options *client.PatchOptions) error {
	data, err := patch.Data(obj)
	if err != nil {
		return err
	}
	var body fields
	if err := json.Unmarshal(data, &body); err != nil {
		return err
	}
	r.Verb, r.dryRun, r.strict = "patch", len(options.DryRun) > 0, isStrict(options.FieldValidation)
	return c.send(r, obj, func(r Request, old *object) (*object, error) {
		switch {
		case patch.Type() == types.ApplyPatchType:
			return applied(old, options.FieldManager, body), nil
		case patch.Type() != types.MergePatchType:
			return nil, fmt.Errorf("the store in memory takes no %s", patch.Type())
		case old == nil:
			return nil, notFound(r)
		}
		return &object{content: merged(old.content, body), applied: old.applied}, nil
	})
}

func (c storeClient) Apply(_ context.Context, config runtime.ApplyConfiguration, opts ...client.ApplyOption) error {
	obj, is := config.(client.Object)
	if !is {
		return fmt.Errorf("the store in memory applies only unstructured objects, not a %T", config)
	}
	options := new(client.ApplyOptions).ApplyOptions(opts)
	return c.send(Request{Verb: "patch", dryRun: len(options.DryRun) > 0}, obj, func(_ Request, old *object) (*object, error) {
		content, err := contentOf(obj)
		return applied(old, options.FieldManager, content), err
	})
}

func (c storeClient) Delete(_ context.Context, obj client.Object, opts ...client.DeleteOption) error {
	options := new(client.DeleteOptions).ApplyOptions(opts)
	read := ptr.Deref(options.Preconditions, metav1.Preconditions{})
	return c.send(Request{Verb: "delete", dryRun: len(options.DryRun) > 0}, obj, func(r Request, old *object) (*object, error) {
		switch {
		case old == nil:
			return nil, notFound(r)
		case read.UID != nil && *read.UID != old.typed.GetUID(), read.ResourceVersion != nil && *read.ResourceVersion != old.version():
			return nil, conflict(r)
		}
		return nil, nil
	})
}

// DeleteAllOf is one request, however many objects it deletes.
func (c storeClient) DeleteAllOf(_ context.Context, obj client.Object, opts ...client.DeleteAllOfOption) error {
	kind, err := c.GroupVersionKindFor(obj)
	if err != nil {
		return err
	}
	options := new(client.DeleteAllOfOptions).ApplyOptions(opts)
	r := Request{Verb: "deletecollection", Kind: kind, dryRun: len(options.DryRun) > 0}
	return c.hook(r, func(s *Store) error {
		for _, o := range s.all(kind) {
			if !o.selectedBy(&options.ListOptions) {
				continue
			}
			r.Key = o.key
			if _, err := s.write(r, func(old *object) (*object, error) {
				if old == nil {
					return nil, notFound(r)
				}
				return nil, nil
			}); client.IgnoreNotFound(err) != nil {
				return err
			}
		}
		return nil
	})
}

func (c storeClient) Status() client.SubResourceWriter { return statusWriter{main: c} }

type statusWriter struct {
	// SubResourceWriter is nil, as storeClient's Client is.
	client.SubResourceWriter
	main storeClient
}

func (w statusWriter) Update(_ context.Context, obj client.Object, opts ...client.SubResourceUpdateOption) error {
	options := new(client.SubResourceUpdateOptions).ApplyOptions(opts)
	return w.main.update(Request{Status: true, dryRun: len(options.DryRun) > 0}, obj)
}

func (w statusWriter) Patch(_ context.Context, obj client.Object, patch client.Patch, opts ...client.SubResourcePatchOption) error {
	return w.main.patch(Request{Status: true}, obj, patch, &new(client.SubResourcePatchOptions).ApplyOptions(opts).PatchOptions)
}
