// Package gather saves what support needs to know of a cluster's network, in must-gather's layout and without credentials.
// It also reads the outline of a cluster, from such a folder or live, for a sandbox to copy.
package gather

import (
	"cmp"
	"context"
	"fmt"
	"path"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/kube"
)

// pageSize keeps an answer small where the objects are rendered MachineConfigs.
const pageSize = 100

// Result says what was saved.
type Result struct {
	Dir     string `json:"dir"`
	Objects int    `json:"objects"`
	// Unread lists what is missing from the folder, and why.
	Unread []Unread `json:"unread"`
}

// Unread is something that could not be read.
type Unread struct {
	What  string `json:"what"`
	Error string `json:"error"`
}

// Miss notes something that could not be read.
func (r *Result) Miss(what string, err error) {
	r.Unread = append(r.Unread, Unread{What: what, Error: redactText(err.Error())})
}

// Objects saves the cluster's objects. It fails only if the folder cannot be written or the context ends.
func Objects(ctx context.Context, from client.Reader, to *Folder) (*Result, error) {
	result := &Result{Dir: to.dir, Unread: []Unread{}}
	for _, s := range sources() {
		objects := s.read(ctx, from, result)
		if ctx.Err() != nil {
			return nil, fmt.Errorf("interrupted, so %s is incomplete", to.dir)
		}
		if err := s.save(objects, to); err != nil {
			return nil, err
		}
		result.Objects += len(objects)
	}
	return result, nil
}

// read returns what it can, redacted, and notes the rest. What the cluster does not have is no loss.
func (s source) read(ctx context.Context, from client.Reader, result *Result) (objects []unstructured.Unstructured) {
	if len(s.only) == 0 {
		objects, err := s.list(ctx, from)
		if err != nil && !kube.Absent(err) {
			result.Miss(s.String(), err)
		}
		return objects
	}
	for _, name := range s.only {
		object, err := s.get(ctx, from, name)
		switch {
		case err == nil:
			objects = append(objects, object)
		case !kube.Absent(err):
			result.Miss(name+" of "+s.String(), err)
		}
	}
	return objects
}

func (s source) get(ctx context.Context, from client.Reader, name string) (object unstructured.Unstructured, _ error) {
	object.SetGroupVersionKind(s.kind)
	err := from.Get(ctx, client.ObjectKey{Namespace: s.namespace, Name: name}, &object)
	return s.redacted(object), err
}

func (s source) list(ctx context.Context, from client.Reader) (objects []unstructured.Unstructured, _ error) {
	next := ""
	for {
		var page unstructured.UnstructuredList
		page.SetGroupVersionKind(s.kind.GroupVersion().WithKind(s.kind.Kind + "List"))
		err := from.List(ctx, &page, client.InNamespace(s.namespace), client.Limit(pageSize), client.Continue(next))
		if err != nil {
			return objects, err
		}
		for _, object := range page.Items {
			objects = append(objects, s.redacted(object))
		}
		next = page.GetContinue()
		if next == "" {
			return objects, nil
		}
	}
}

func (s source) redacted(object unstructured.Unstructured) unstructured.Unstructured {
	object = *object.DeepCopy()
	object.SetGroupVersionKind(s.kind)
	redactObject(&object)
	return object
}

// list is how must-gather stores the objects of one kind in one namespace.
type list struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Items      []any  `json:"items"`
}

func (s source) save(objects []unstructured.Unstructured, to *Folder) error {
	group := cmp.Or(s.kind.Group, "core")
	byNamespace := map[string][]any{}
	for _, object := range objects {
		name := object.GetName()
		if namespace := object.GetNamespace(); namespace != "" {
			byNamespace[namespace] = append(byNamespace[namespace], object.Object)
			continue
		}
		file := path.Join("cluster-scoped-resources", group, s.resource, name+".yaml")
		if s.kind.Kind == "Namespace" {
			file = path.Join("namespaces", name, name+".yaml")
		}
		if err := to.writeYAML(file, object.Object); err != nil {
			return err
		}
	}
	for namespace, items := range byNamespace {
		all := list{APIVersion: s.kind.GroupVersion().String(), Kind: s.kind.Kind + "List", Items: items}
		if err := to.writeYAML(path.Join("namespaces", namespace, group, s.resource+".yaml"), all); err != nil {
			return err
		}
	}
	return nil
}
