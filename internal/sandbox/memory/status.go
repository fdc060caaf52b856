package memory

import (
	"reflect"
	"strconv"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// statusOf returns an object's status alone, with the resource version that it was read at.
// Most writes are of a status, and converting the rest of a workload would be most of their cost.
func statusOf(obj client.Object) (fields, error) {
	status := statusField(obj)
	if !status.IsValid() {
		return contentOf(obj)
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(status.Addr().Interface())
	return fields{"metadata": fields{"resourceVersion": obj.GetResourceVersion()}, "status": content}, err
}

// statusField is not valid for an unstructured object, or one with no status.
func statusField(obj client.Object) reflect.Value {
	status := reflect.ValueOf(obj).Elem().FieldByName("Status")
	if status.Kind() != reflect.Struct {
		return reflect.Value{}
	}
	return status
}

// admitStatus is admit for the status of a kind with a Go type and no schema. The new version shares all else with the old.
func (s *Store) admitStatus(old, o *object) error {
	typed := reflect.New(reflect.TypeOf(old.typed).Elem())
	typed.Elem().Set(reflect.ValueOf(old.typed).Elem())
	o.typed = typed.Interface().(client.Object)
	status := statusField(o.typed)
	status.SetZero()
	sent, _ := o.content["status"].(fields)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(sent, status.Addr().Interface()); err != nil {
		return err
	}
	normal, err := runtime.DefaultUnstructuredConverter.ToUnstructured(status.Addr().Interface())
	if err != nil {
		return err
	}
	if reflect.DeepEqual(normal, old.content["status"]) {
		o.content, o.served, o.typed = old.content, old.served, old.typed
		return nil
	}
	o.typed.SetResourceVersion(strconv.Itoa(s.revision + 1))
	o.content = with(old.content, fields{"status": normal})
	o.served = withMetadata(o.content, fields{"resourceVersion": o.typed.GetResourceVersion()})
	return nil
}
