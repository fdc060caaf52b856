package apply

import (
	"context"
	"encoding/json"
	"errors"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	rt "github.com/cnoctl/cnoctl/internal/workflow/store/storetest"
)

var testOwner = Owner{
	Label: client.MatchingLabels{"owner": "test"}, FieldManager: "test",
	Kinds: []schema.GroupVersionKind{corev1.SchemeGroupVersion.WithKind("ConfigMap")},
}

func TestDriftIsWhatAnApplyWouldUndo(t *testing.T) {
	for name, c := range map[string]struct {
		live, wanted string
		drift        bool
	}{
		"a server default":     {`{"a":1,"b":2}`, `{"a":1}`, false},
		"zero values left out": {`{}`, `{"a":0,"b":"","c":false,"d":null,"e":{}}`, false},
		"someone's container":  {`[{"name":"x"},{"name":"a","image":"i"}]`, `[{"name":"a","image":"i"}]`, false},
		"a changed value":      {`{"a":{"b":2}}`, `{"a":{"b":1}}`, true},
		"a missing value":      {`{}`, `{"a":{"b":1}}`, true},
		"a flag turned on":     {`{"a":true}`, `{"a":false}`, true},
		"another type":         {`{"a":{"b":1}}`, `{"a":"b"}`, true},
		"a changed container":  {`[{"name":"a","image":"j"}]`, `[{"name":"a","image":"i"}]`, true},
		"an added argument":    {`["a","b"]`, `["a"]`, true},
		"reordered arguments":  {`["b","a"]`, `["a","b"]`, true},
		"an added rule":        {`[{"verbs":["get"]},{"verbs":["*"]}]`, `[{"verbs":["get"]}]`, true},
		"an added subject":     {`{"subjects":[{"name":"a"},{"name":"x"}]}`, `{"subjects":[{"name":"a"}]}`, true},
	} {
		var live, wanted any
		rt.Must(t, errors.Join(json.Unmarshal([]byte(c.live), &live), json.Unmarshal([]byte(c.wanted), &wanted)))
		if contains(live, wanted) == c.drift {
			t.Errorf("%s: drift should be %v", name, c.drift)
		}
	}
}

func TestACacheThatStillShowsAPrunedObjectIsNotBelieved(t *testing.T) {
	ours := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "n", Name: "ours", Labels: testOwner.Label}}
	theirs := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "n", Name: "theirs"}}
	live := fake.NewClientBuilder().WithObjects(ours.DeepCopy(), theirs).Build()
	a := New(live, time.Now, testOwner)
	a.cached = fake.NewClientBuilder().WithObjects(ours.DeepCopy()).Build()
	rt.Must(t, a.Prune(t.Context(), []*unstructured.Unstructured{}, func(context.Context, Ref) (bool, error) { return false, nil }))
	for obj, exists := range map[client.Object]bool{ours: false, theirs: true} {
		got, err := a.Read(t.Context(), corev1.SchemeGroupVersion.WithKind("ConfigMap"), client.ObjectKeyFromObject(obj))
		if err != nil || (got != nil) != exists {
			t.Errorf("%s: got %v, %v", obj.GetName(), got, err)
		}
	}
}
