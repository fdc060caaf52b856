package harness

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

// Recipe is how a GitOps tool syncs, as docs/tasks/gitops sets it up.
type Recipe struct {
	// Manager is the tool's field manager.
	Manager string

	rules []ignoreRule
	// copiesUnheld is set for a tool that also writes the ignored fields that Git does not hold.
	copiesUnheld bool
}

type target struct{ Group, Kind, Name string }

type ignoreRule struct {
	target   target
	pointers []string
}

// RecipeFile returns the text of a file in docs/tasks/gitops.
func RecipeFile(t testing.TB, name string) string {
	t.Helper()
	_, file, _, _ := runtime.Caller(0)
	text, err := os.ReadFile(filepath.Join(filepath.Dir(file), "..", "..", "docs", "tasks", "gitops", name))
	Must(t, err)
	return string(text)
}

// ArgoCD reads the recipe for Argo CD.
func ArgoCD(t testing.TB) Recipe {
	t.Helper()
	var application struct {
		Spec struct {
			SyncPolicy        struct{ SyncOptions []string }
			IgnoreDifferences []struct {
				Group, Kind, Name string
				JSONPointers      []string
			}
		}
	}
	Must(t, yaml.Unmarshal([]byte(RecipeFile(t, "argocd-application.yaml")), &application))
	options := application.Spec.SyncPolicy.SyncOptions
	if !slices.Contains(options, "ServerSideApply=true") {
		t.Fatal("the recipe for Argo CD does not ask for server-side apply, and no other sync is modelled")
	}
	recipe := Recipe{Manager: "argocd-controller", copiesUnheld: true}
	if slices.Contains(options, "RespectIgnoreDifferences=true") {
		for _, rule := range application.Spec.IgnoreDifferences {
			recipe.rules = append(recipe.rules, ignoreRule{target{rule.Group, rule.Kind, rule.Name}, rule.JSONPointers})
		}
	}
	return recipe
}

// Flux reads the recipe for Flux.
func Flux(t testing.TB) Recipe {
	t.Helper()
	var kustomization struct {
		Spec struct {
			Ignore []struct {
				Target target
				Paths  []string
			}
		}
	}
	Must(t, yaml.Unmarshal([]byte(RecipeFile(t, "flux.yaml")), &kustomization))
	recipe := Recipe{Manager: "kustomize-controller"}
	for _, rule := range kustomization.Spec.Ignore {
		recipe.rules = append(recipe.rules, ignoreRule{rule.Target, rule.Paths})
	}
	return recipe
}

// IgnoringNothing returns the same tool without the recipe's rules.
func (r Recipe) IgnoringNothing() Recipe { return Recipe{Manager: r.Manager} }

// Ignored returns the JSON pointers that the recipe ignores in an object.
func (r Recipe) Ignored(obj *unstructured.Unstructured) (pointers []string) {
	kind := obj.GroupVersionKind()
	for _, rule := range r.rules {
		named := rule.target.Name == "" || rule.target.Name == obj.GetName()
		if named && rule.target.Group == kind.Group && rule.target.Kind == kind.Kind {
			pointers = append(pointers, rule.pointers...)
		}
	}
	return pointers
}
