package changes

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/config/configfile"
	"github.com/cnoctl/cnoctl/internal/config/networkchange"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/machine"
)

// object is a NetworkChange as it is stored. Its spec stays untyped, since the file reader is to name what is wrong with it.
type object struct {
	*unstructured.Unstructured
	spec   map[string]any
	status networkchange.Status
	// digest covers the name, and all of the spec that is fixed once the change has begun.
	digest        string
	paused, abort bool
}

func objectOf(stored *unstructured.Unstructured) (*object, error) {
	o := &object{Unstructured: stored}
	o.spec, _ = stored.Object["spec"].(map[string]any)
	o.paused, _ = o.spec["paused"].(bool)
	o.abort, _ = o.spec["abort"].(bool)
	status, _ := stored.Object["status"].(map[string]any)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(status, &o.status); err != nil {
		return nil, fmt.Errorf("reading the status of %s: %w", o.title(), err)
	}
	fixed := maps.Clone(o.spec)
	maps.DeleteFunc(fixed, func(key string, _ any) bool { return networkchange.Steers(key) })
	text, err := json.Marshal([]any{o.GetName(), fixed})
	o.digest = fmt.Sprintf("%.12x", sha256.Sum256(text))
	return o, err
}

// title is also the name under which the object's acts go on record.
func (o *object) title() string { return networkchange.Kind + " " + o.GetName() }

// list returns the objects in the order of their turns.
func (c *controller) list(ctx context.Context) ([]*object, error) {
	list, err := c.objects.List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	objects := make([]*object, len(list.Items))
	for i := range list.Items {
		if objects[i], err = objectOf(&list.Items[i]); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(objects, byTurn)
	return objects, nil
}

func byTurn(a, b *object) int {
	return cmp.Or(a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time), cmp.Compare(a.GetName(), b.GetName()))
}

// writeStatus writes nothing if the status reads so already, and fails if the object has changed since it was read.
func (c *controller) writeStatus(ctx context.Context, o *object, status networkchange.Status) error {
	if equality.Semantic.DeepEqual(status, o.status) {
		return nil
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&status)
	if err != nil {
		return err
	}
	edited := o.DeepCopy()
	edited.Object["status"] = fields
	stored, err := c.objects.UpdateStatus(ctx, edited, metav1.UpdateOptions{FieldManager: names.FieldManager})
	if apierrors.IsNotFound(err) {
		return store.ErrStale
	}
	if err != nil {
		return fmt.Errorf("writing the status of %s: %w", o.title(), err)
	}
	o.Unstructured, o.status = stored, status
	return nil
}

// change reads the object as cnoctl apply -f reads a file, and also returns its schedule as it is written.
func (o *object) change() (change control.Change, schedule networkchange.Schedule, err error) {
	spec := maps.Clone(o.spec)
	delete(spec, "paused")
	delete(spec, "abort")
	text, err := json.Marshal(map[string]any{
		"apiVersion": o.GetAPIVersion(), "kind": o.GetKind(), "metadata": map[string]string{"name": o.GetName()}, "spec": spec,
	})
	if err != nil {
		return change, schedule, err
	}
	file, err := configfile.Read(bytes.NewReader(text))
	if err != nil {
		return change, schedule, err
	}
	if len(file.Faults) > 0 {
		invalid := &control.Refused{Reason: "the spec is invalid:", Cause: reasonInvalid}
		for _, fault := range file.Faults {
			invalid.Details = append(invalid.Details, fault.String())
		}
		return change, schedule, invalid
	}
	change, err = control.FromFile(file)
	return change, file.Change.Schedule, err
}

// checkNoNulls refuses an edit that is, or was, written with a null. Some tools drop one on the way and some do not,
// so the same file would remove a field from one cluster and leave it in the next.
func (o *object) checkNoNulls() error {
	nulls := networkchange.FieldsSetTo(nil, o.spec["edit"], "spec.edit")
	var applied struct {
		Spec struct {
			Edit map[string]any `json:"edit"`
		} `json:"spec"`
	}
	if yaml.Unmarshal([]byte(o.GetAnnotations()[corev1.LastAppliedConfigAnnotation]), &applied) == nil {
		nulls = append(nulls, networkchange.FieldsSetTo(nil, applied.Spec.Edit, "spec.edit")...)
	}
	if len(nulls) == 0 {
		return nil
	}
	return &control.Refused{
		Reason:  "a null does not always reach the cluster; to remove a field, set it to " + networkchange.Remove + ". These are null:",
		Details: slices.Compact(slices.Sorted(slices.Values(nulls))), Cause: reasonInvalid,
	}
}

func (o *object) origin(digest string) machine.Origin {
	return machine.Origin{Name: o.GetName(), Digest: digest}
}
