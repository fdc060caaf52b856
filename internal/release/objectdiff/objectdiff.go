// Package objectdiff works out what a plan does to the operands, by rendering each of its specs.
package objectdiff

import (
	"maps"
	"reflect"
	"slices"

	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/cnoctl/cnoctl/migrations"
	"github.com/cnoctl/cnoctl/render"
)

// Effects names objects as "Kind namespace/name". One that comes and goes again is both created and deleted.
type Effects struct {
	Created []string `json:"created"`
	Changed []string `json:"changed"`
	Deleted []string `json:"deleted"`
	// Restarted are the workloads whose pods are replaced, apart from any reboot.
	Restarted []string `json:"restarted"`
}

type objects map[string]*unstructured.Unstructured

// Of returns a plan's effects on a cluster with these facts, which the same edit may change.
func Of(plan migrations.Plan, facts, factsAfter render.Facts) (*Effects, error) {
	first, err := rendered(plan.From, facts)
	if err != nil {
		return nil, err
	}
	var later [][]*unstructured.Unstructured
	for step := min(1, plan.Len()); step <= plan.Len(); step++ {
		list, err := rendered(plan.SpecAfter(step), factsAfter)
		if err != nil {
			return nil, err
		}
		later = append(later, list)
	}
	return Between(first, later...), nil
}

// Between returns the effects of going from one rendering to each later one in turn.
func Between(first []*unstructured.Unstructured, later ...[]*unstructured.Unstructured) *Effects {
	created, changed, deleted, restarted := map[string]bool{}, map[string]bool{}, map[string]bool{}, map[string]bool{}
	before := byName(first)
	for _, list := range later {
		after := byName(list)
		for name, obj := range after {
			switch old := before[name]; {
			case old == nil:
				created[name] = true
			case !created[name] && !reflect.DeepEqual(old, obj):
				changed[name] = true
				if !reflect.DeepEqual(podTemplate(old), podTemplate(obj)) {
					restarted[name] = true
				}
			}
		}
		for name, obj := range before {
			// A CRD holds users' objects, so it is never pruned.
			if after[name] == nil && obj.GetKind() != "CustomResourceDefinition" {
				deleted[name] = true
			}
		}
		before = after
	}
	return &Effects{Created: sorted(created), Changed: sorted(changed), Deleted: sorted(deleted), Restarted: sorted(restarted)}
}

func sorted(set map[string]bool) []string {
	return append([]string{}, slices.Sorted(maps.Keys(set))...)
}

func rendered(spec *operv1.NetworkSpec, facts render.Facts) ([]*unstructured.Unstructured, error) {
	if spec == nil {
		return nil, nil
	}
	return render.Objects(spec, facts)
}

func byName(list []*unstructured.Unstructured) objects {
	named := objects{}
	for _, obj := range list {
		named[Name(obj)] = obj
	}
	return named
}

// Name names an object for people.
func Name(obj *unstructured.Unstructured) string {
	if obj.GetNamespace() == "" {
		return obj.GetKind() + " " + obj.GetName()
	}
	return obj.GetKind() + " " + obj.GetNamespace() + "/" + obj.GetName()
}

func podTemplate(obj *unstructured.Unstructured) any {
	template, _, _ := unstructured.NestedFieldNoCopy(obj.Object, "spec", "template")
	return template
}
