package configfile

import (
	"path/filepath"
	"slices"
	"strings"

	addons "github.com/cnoctl/cnoctl/internal/addons/api"
	"github.com/cnoctl/cnoctl/internal/config/networkchange"
)

const kustomizeRemedy = "give what kustomize makes of the folder: oc kustomize FOLDER | cnoctl COMMAND -f -"

// isKustomization goes by the file's name too, since kustomize needs no header.
func isKustomization(document *value, fileName string) bool {
	return strings.HasPrefix(document.get("apiVersion").string(), "kustomize.config.k8s.io/") || namedKustomization(fileName)
}

func namedKustomization(path string) bool {
	return slices.Contains([]string{"kustomization.yaml", "kustomization.yml", "Kustomization"}, filepath.Base(path))
}

// checkKustomization speaks up where kustomize, which is not run, would give another network than the files do.
func (b *builder) checkKustomization(document *value) {
	for _, e := range document.entries {
		switch e.key {
		case "patches", "patchesStrategicMerge", "patchesJson6902", "replacements", "transformers", "components":
			if slices.ContainsFunc(e.value.list(), mayEditNetwork) {
				b.refuse(e.key, e.line, "may edit the network's objects, but a kustomization is not run; %s", kustomizeRemedy)
			}
		case "resources", "bases", "generators", "helmCharts":
			if slices.ContainsFunc(e.value.list(), func(item *value) bool { return e.key == "generators" || !isBelow(item.string()) }) {
				b.warn(e.key, e.line, "brings in objects from outside its folder, but a kustomization is not run; %s", kustomizeRemedy)
			}
		}
	}
}

// mayEditNetwork is false only of an entry whose target is plainly another kind. That key takes a pattern.
func mayEditNetwork(entry *value) bool {
	kind := entry.get("target", "kind").string()
	return kind == "" || strings.ContainsAny(kind, `.*+?|([\`) ||
		slices.Contains([]string{networkKind, addons.Kind, networkchange.Kind, "Policy", "ConfigurationPolicy", "ManifestWork", "Template"}, kind)
}

func isBelow(path string) bool { return filepath.IsLocal(path) && !strings.Contains(path, ":") }

// foundObject is a network object in a file that nobody named.
type foundObject struct {
	path string
	line position
}

// addListed records what a folder's kustomization brings in. Kustomize reads only a file of its own name.
func (b *builder) addListed(document *value, path string) {
	if !namedKustomization(path) {
		return
	}
	folder := filepath.Dir(path)
	paths := b.listed[folder]
	for _, key := range []string{"resources", "bases", "components"} {
		for _, item := range document.get(key).list() {
			paths = append(paths, filepath.Join(folder, item.string()))
		}
	}
	b.listed[folder] = paths
}

// refuseUnlisted refuses each network object that the outermost kustomization above it does not reach, as no sync would apply it.
func (b *builder) refuseUnlisted() {
	reachedFrom := map[string]map[string]bool{}
	for _, object := range b.found {
		root, governed := b.outermostKustomization(object.path)
		if !governed {
			continue
		}
		if reachedFrom[root] == nil {
			reachedFrom[root] = map[string]bool{}
			b.reach(root, reachedFrom[root])
		}
		if !reachedFrom[root][object.path] {
			b.refuse("", object.line, "the kustomization in %s does not reach this network configuration by its resources; "+
				"list the file, remove it, or %s", printable(root), kustomizeRemedy)
		}
	}
}

func (b *builder) outermostKustomization(path string) (root string, found bool) {
	for folder := filepath.Dir(path); folder != path; path, folder = folder, filepath.Dir(folder) {
		if _, has := b.listed[folder]; has {
			root, found = folder, true
		}
	}
	return root, found
}

func (b *builder) reach(path string, reached map[string]bool) {
	if reached[path] {
		return
	}
	reached[path] = true
	for _, listed := range b.listed[path] {
		b.reach(listed, reached)
	}
}
