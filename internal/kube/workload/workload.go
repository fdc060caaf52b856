// Package workload judges how far DaemonSets and Deployments have rolled out.
package workload

import (
	"fmt"
	"maps"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/cnoctl/cnoctl/internal/names"
)

// State is one workload's progress.
type State struct {
	Kind, Namespace, Name string
	// Critical is false for a workload that may be down without holding anything up.
	Critical bool
	// Observed is false while the counts describe an older spec.
	Observed                    bool
	Desired, Updated, Available int32
	// Old counts the pods of an earlier template that still exist.
	Old int32
	// Selector picks the workload's pods.
	Selector map[string]string
}

// OfDaemonSet reads a DaemonSet's progress.
func OfDaemonSet(ds *appsv1.DaemonSet) State {
	return State{
		Kind:      "DaemonSet",
		Namespace: ds.Namespace,
		Name:      ds.Name,
		Critical:  critical(ds.Annotations),
		Selector:  matchLabels(ds.Spec.Selector),
		Observed:  ds.Status.ObservedGeneration >= ds.Generation,
		Desired:   ds.Status.DesiredNumberScheduled,
		Updated:   ds.Status.UpdatedNumberScheduled,
		Available: ds.Status.NumberAvailable,
	}
}

// OfDeployment reads a Deployment's progress.
func OfDeployment(d *appsv1.Deployment) State {
	return State{
		Kind:      "Deployment",
		Namespace: d.Namespace,
		Name:      d.Name,
		Critical:  critical(d.Annotations),
		Selector:  matchLabels(d.Spec.Selector),
		Observed:  d.Status.ObservedGeneration >= d.Generation,
		Desired:   ptr.Deref(d.Spec.Replicas, 1),
		Updated:   d.Status.UpdatedReplicas,
		Available: d.Status.AvailableReplicas,
		Old:       max(d.Status.Replicas-d.Status.UpdatedReplicas, 0),
	}
}

// Is reports whether an object is a DaemonSet or a Deployment.
func Is(obj *unstructured.Unstructured) bool {
	return obj.GetKind() == "DaemonSet" || obj.GetKind() == "Deployment"
}

// Of reads the progress of an object for which Is holds.
func Of(obj *unstructured.Unstructured) (State, error) {
	// The template is most of the object, and says nothing of progress.
	spec, _ := obj.Object["spec"].(map[string]any)
	slim := maps.Clone(obj.Object)
	slim["spec"] = map[string]any{"replicas": spec["replicas"], "selector": spec["selector"]}
	if obj.GetKind() == "DaemonSet" {
		var ds appsv1.DaemonSet
		err := runtime.DefaultUnstructuredConverter.FromUnstructured(slim, &ds)
		return OfDaemonSet(&ds), err
	}
	var d appsv1.Deployment
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(slim, &d)
	return OfDeployment(&d), err
}

func matchLabels(selector *metav1.LabelSelector) map[string]string {
	return ptr.Deref(selector, metav1.LabelSelector{}).MatchLabels
}

func critical(annotations map[string]string) bool {
	_, marked := annotations[names.NonCriticalAnnotation]
	return !marked
}

// Current reports whether every pod has the present template. A node's reboot does not change that.
func (s State) Current() bool { return s.Observed && s.Updated >= s.Desired && s.Old == 0 }

// RolledOut reports whether every pod is current and available.
func (s State) RolledOut() bool { return s.Current() && s.Available >= s.Desired }

// Healthy reports whether the workload holds nothing up: it is rolled out, or it is not critical.
func (s State) Healthy() bool { return !s.Critical || s.RolledOut() }

// buckets bounds how often one rollout is saved, whatever the number of nodes.
const buckets = 8

// Describe names the lagging workloads, three at most, in words that follow
// "waiting for". The key changes when the message is worth saving again.
func Describe(lagging []State) (message, key string) {
	var parts, keys []string
	for _, s := range lagging[:min(len(lagging), 3)] {
		done, word := s.Updated, "updated"
		if !s.Observed {
			done = 0
		} else if s.Current() {
			done, word = s.Available, "available"
		}
		name := fmt.Sprintf("%s %s/%s", s.Kind, s.Namespace, s.Name)
		if s.Desired == 0 {
			parts = append(parts, name)
		} else {
			parts = append(parts, fmt.Sprintf("%s (%d/%d %s)", name, done, s.Desired, word))
		}
		keys = append(keys, fmt.Sprint(s.Name, word, done*buckets/max(s.Desired, 1)))
	}
	if more := len(lagging) - len(parts); more > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(parts, ", "), strings.Join(keys, ",")
}
