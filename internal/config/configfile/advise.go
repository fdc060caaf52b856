package configfile

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
)

// advise explains an unknown key of struct t. If it was likely meant as another
// key of the same struct, advise returns that too.
func (c *checker) advise(t reflect.Type, path, key string) (advice, intended string) {
	keys := slices.Sorted(maps.Keys(c.fieldsOf(t)))
	intended = nearest(key, keys)
	if character := invisibleIn(key); character != "" {
		return fmt.Sprintf("holds %s, and YAML takes that for part of the key; type the line again, with plain spaces", character), intended
	}
	if strings.EqualFold(key, intended) && key != "" {
		return fmt.Sprintf("is not a known key, because case matters; did you mean %s?", intended), intended
	}
	if advice, isForeign := c.foreign[join(path, key)]; isForeign {
		return advice, ""
	}
	switch home := c.home(path, key); {
	case home != "":
		return fmt.Sprintf("is not a known key here; did you mean %s?", home), ""
	case intended != "":
		return fmt.Sprintf("is not a known key; did you mean %s?", intended), intended
	case len(keys) == 0:
		return "is not a known key; this object takes none", ""
	}
	return "is not a known key; the keys here are " + strings.Join(keys, ", "), ""
}

// nearest returns the candidate that word is a likely slip for, or "".
func nearest(word string, candidates []string) string {
	best, limit := "", min(max(2, len(word)/4), len(word)-1)
	for _, candidate := range candidates {
		if extra := len(word) - len(candidate); max(extra, -extra) > min(limit, len(candidate)) {
			continue
		}
		if distance := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(candidate)); distance <= limit {
			best, limit = candidate, distance-1
		}
	}
	return best
}

// home returns the path nearest to from at which key is known, or "".
func (c *checker) home(from, key string) string {
	if c.homes == nil {
		c.homes = map[string][]string{}
		c.indexHomes(c.root, "")
	}
	here := strings.Split(withoutIndexes(from), ".")
	best, fewest := "", 0
	for _, home := range c.homes[strings.ToLower(key)] {
		there := strings.Split(withoutIndexes(home), ".")
		common := 0
		for common < min(len(here), len(there)) && here[common] == there[common] {
			common++
		}
		// A list entry is a less likely home than an object as far away.
		if steps := 2*(len(here)+len(there)-2*common) + strings.Count(home, "["); best == "" || steps < fewest {
			best, fewest = home, steps
		}
	}
	return best
}

func withoutIndexes(path string) string {
	steps := strings.Split(path, ".")
	for i, step := range steps {
		steps[i], _, _ = strings.Cut(step, "[")
	}
	return strings.Join(steps, ".")
}

func (c *checker) indexHomes(t reflect.Type, path string) {
	switch t.Kind() {
	case reflect.Pointer:
		c.indexHomes(t.Elem(), path)
	case reflect.Slice:
		c.indexHomes(t.Elem(), path+"[]")
	case reflect.Struct:
		fields := c.fieldsOf(t)
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			lower := strings.ToLower(key)
			c.homes[lower] = append(c.homes[lower], join(path, key))
			c.indexHomes(fields[key], join(path, key))
		}
	}
}

func operatorChecker(r *report) *checker {
	c := newChecker[object[operv1.NetworkSpec]](r)
	const advice = "belongs to the cluster config (" + clusterVersion + "), not the operator config"
	c.foreign = c.keysOf(reflect.TypeFor[configv1.NetworkSpec](), advice)
	c.foreign[networkTypeField] = advice + "; did you mean " + typeField + "?"
	c.foreign["spec.clusterNetworkMTU"] = "belongs to the status of the cluster config; did you mean " + ovnField + ".mtu?"
	return c
}

func clusterChecker(r *report) *checker {
	c := newChecker[object[configv1.NetworkSpec]](r)
	const advice = "belongs to the operator config (" + operatorVersion + "), not the cluster config"
	c.foreign = c.keysOf(reflect.TypeFor[operv1.NetworkSpec](), advice)
	c.foreign["spec.defaultNetwork"] = advice + "; here the plugin is named by " + networkTypeField
	c.foreign["spec.clusterNetworkMTU"] = "belongs to the status; the MTU is set in the operator config (" + operatorVersion + ")"
	return c
}

func (c *checker) keysOf(spec reflect.Type, advice string) map[string]string {
	keys := map[string]string{}
	for key := range c.fieldsOf(spec) {
		keys[join("spec", key)] = advice
	}
	return keys
}
