package kube

import (
	"reflect"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestOnlyANewStatusMovesAConditionsTransitionTime(t *testing.T) {
	then := metav1.NewTime(time.Unix(1e9, 0)).Rfc3339Copy()
	now := metav1.NewTime(then.Add(time.Hour))
	before := []configv1.ClusterOperatorStatusCondition{
		{Type: "Theirs", Status: "True", Reason: "Kept", Message: "kept", LastTransitionTime: then},
		{Type: "Same", Status: "True", Message: "old", LastTransitionTime: then},
		{Type: "Flipped", Status: "True", LastTransitionTime: then},
	}
	got := WithClusterOperatorConditions(before, []operv1.OperatorCondition{
		{Type: "Same", Status: "True", Message: "new"}, {Type: "Flipped", Status: "False"}, {Type: "Added", Status: "True"},
	}, now.Time)
	want := []configv1.ClusterOperatorStatusCondition{
		before[0],
		{Type: "Same", Status: "True", Message: "new", LastTransitionTime: then},
		{Type: "Flipped", Status: "False", LastTransitionTime: now},
		{Type: "Added", Status: "True", LastTransitionTime: now},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
