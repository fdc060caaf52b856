package configfile

import (
	"fmt"
	"slices"
	"strings"
)

// embedded is a document, or an object that a document holds.
type embedded struct {
	*value
	// wrapped is set for the latter.
	wrapped bool
	// fragment is set if the wrapper leaves alone whatever the object does not mention.
	fragment bool
}

const policyGroup = "policy.open-cluster-management.io"

// unwrap replaces each wrapper, such as an ACM policy, by the objects in it. One with nothing in it stays, to be reported.
func (b *builder) unwrap(e *expander, documents []*value) (all []embedded, err error) {
	for _, document := range documents {
		if all = append(all, b.objectsIn(e, embedded{value: document})...); len(all) > MaxObjects {
			return nil, fmt.Errorf("the file has more than the limit of %d objects", MaxObjects)
		}
	}
	return all, nil
}

func (b *builder) objectsIn(e *expander, document embedded) (objects []embedded) {
	wrapper := document.value
	var held []embedded
	group, _, _ := strings.Cut(wrapper.get("apiVersion").string(), "/")
	switch group + " " + wrapper.get("kind").string() {
	case policyGroup + " Policy":
		held = b.policyTemplates(wrapper)
	case policyGroup + " ConfigurationPolicy":
		held = b.objectTemplates(e, wrapper)
	case "work.open-cluster-management.io ManifestWork":
		held = embedAll(wrapper.get("spec", "workload", "manifests"))
	case "template.openshift.io Template":
		held = embedAll(wrapper.get("objects"))
	}
	if len(held) == 0 {
		return []embedded{document}
	}
	for _, object := range held {
		objects = append(objects, b.objectsIn(e, object)...)
	}
	return objects
}

func embedAll(list *value) (objects []embedded) {
	for _, item := range list.list() {
		objects = append(objects, embedded{value: item, wrapped: true})
	}
	return objects
}

func (b *builder) policyTemplates(policy *value) (objects []embedded) {
	if disabled := policy.get("spec").entry("disabled"); disabled != nil && disabled.value.scalar == true {
		b.warn("spec.disabled", disabled.line, "is true, so the policy does nothing; it is read as if it were enforced")
	}
	for _, template := range policy.get("spec", "policy-templates").list() {
		objects = append(objects, embedded{value: definitionOf(template), wrapped: true})
	}
	return objects
}

// definitionOf falls back on the template itself, which is then reported as skipped.
func definitionOf(template *value) *value {
	if definition := template.get("objectDefinition"); definition != nil {
		return definition
	}
	return template
}

func (b *builder) objectTemplates(e *expander, policy *value) (objects []embedded) {
	for _, template := range slices.Concat(policy.get("spec", "object-templates").list(), b.rawTemplates(e, policy)) {
		definition := definitionOf(template)
		switch compliance := template.get("complianceType").string(); strings.ToLower(compliance) {
		case "musthave":
			if definition.hasAny("status") && !definition.hasAny("spec") {
				b.note(definition.line, "skipped a template that only checks the status of %s", describe(definition))
				continue
			}
			objects = append(objects, embedded{value: definition, wrapped: true, fragment: true})
		case "mustonlyhave":
			objects = append(objects, embedded{value: definition, wrapped: true})
		case "mustnothave":
			b.warn("complianceType", template.lineOf("complianceType"), "is mustnothave, so %s is skipped", describe(definition))
		default:
			b.refuse("complianceType", template.line, "is %q; use musthave, mustonlyhave or mustnothave", clip(compliance))
		}
	}
	return objects
}

// rawTemplates reads the templates that a policy gives as a block of text, unless only ACM can make YAML of it.
func (b *builder) rawTemplates(e *expander, policy *value) []*value {
	const key = "object-templates-raw"
	raw := policy.get("spec", key)
	if raw.string() == "" {
		return nil
	}
	// The block is spent from the file's budget, which also ends any nesting of blocks.
	inner := expander{budget: e.budget, start: raw.line}
	documents, err := inner.parse([]byte(raw.string()))
	e.budget = inner.budget
	if err != nil || len(documents) != 1 || documents[0].kind != listKind {
		b.warn("spec."+key, raw.line, "is skipped, since it is not a list in plain YAML; fill in any template first")
		return nil
	}
	return documents[0].items
}
