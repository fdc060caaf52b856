package networkchange

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
)

// Remove stands for null in a NetworkChange's merge patches. kubectl apply drops a null, and the removal with it.
const Remove = "$remove"

// spellRemovals returns a copy of a spec whose patches have Remove for each null.
func spellRemovals(spec Spec) (Spec, error) {
	patches := []**runtime.RawExtension{&spec.Edit.OperatorConfig, &spec.Edit.ClusterConfig}
	if spec.MadeFor != nil {
		spec.MadeFor = new(*spec.MadeFor)
		plan := &spec.MadeFor.Plan
		plan.Steps = slices.Clone(plan.Steps)
		patches = append(patches, &plan.From)
		for i := range plan.Steps {
			patches = append(patches, &plan.Steps[i].Patch)
		}
	}
	for _, patch := range patches {
		if *patch == nil {
			continue
		}
		var fields any
		if err := json.Unmarshal((*patch).Raw, &fields); err != nil {
			return spec, err
		}
		if taken := FieldsSetTo(Remove, fields, "spec"); len(taken) > 0 {
			return spec, fmt.Errorf("%s has the value %s, which a NetworkChange reads as a removal", taken[0], Remove)
		}
		eachField(fields, "", func(object map[string]any, key, _ string) {
			if object[key] == nil {
				object[key] = Remove
			}
		})
		raw, err := json.Marshal(fields)
		if err != nil {
			return spec, err
		}
		*patch = &runtime.RawExtension{Raw: raw}
	}
	return spec, nil
}

// FieldsSetTo lists the fields of decoded JSON that have a value, which is nil or a string. Path is that of the whole.
func FieldsSetTo(value, decoded any, path string) (paths []string) {
	eachField(decoded, path, func(object map[string]any, key, path string) {
		if object[key] == value {
			paths = append(paths, path)
		}
	})
	return paths
}

func eachField(decoded any, path string, visit func(object map[string]any, key, path string)) {
	switch decoded := decoded.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(decoded)) {
			visit(decoded, key, path+"."+key)
			eachField(decoded[key], path+"."+key, visit)
		}
	case []any:
		for i, item := range decoded {
			eachField(item, fmt.Sprintf("%s[%d]", path, i), visit)
		}
	}
}
