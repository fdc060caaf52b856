package configfile

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"

	addons "github.com/cnoctl/cnoctl/internal/addons/api"
)

// builder sorts a file's documents into a File.
type builder struct {
	report
	file File
}

func (b *builder) build(documents []*value) {
	var skipped []*value
	for _, document := range documents {
		switch recognise(document) {
		case operatorForm:
			b.addOperator(document, true)
		case patchForm:
			b.addOperator(document, false)
		case bareSpecForm:
			b.addOperator(underSpec(document), false)
		case clusterForm:
			b.addCluster(document)
		case installForm:
			b.addInstallConfig(document)
		case addonsForm:
			b.addAddons(document)
		case changeForm:
			if len(documents) > 1 {
				b.refuse("kind", document.lineOf("kind"), "is NetworkChange, which must be the only object in its file")
				return
			}
			b.addChange(document)
		case preReleaseForm:
			b.refuse("apiVersion", document.lineOf("apiVersion"),
				"names the API from before OpenShift 4.1; use %s and kind Network, with clusterNetwork, "+
					"hostPrefix and a list as serviceNetwork", operatorVersion)
		case unrelatedForm:
			skipped = append(skipped, document)
		}
	}
	if b.file.Operator == nil && b.file.Cluster == nil && b.file.Addons == nil && len(b.faults) == 0 {
		b.refuseNothingFound(skipped)
		return
	}
	for _, document := range skipped {
		b.warn("", document.line, "skipped %s, which is not a network configuration", describe(document))
	}
	b.warnOfDisagreement()
}

func (b *builder) refuseNothingFound(skipped []*value) {
	const format = "the file holds no network configuration, only %s; give a Network object, a patch of its spec, " +
		"or an install-config"
	if len(skipped) == 0 {
		b.refuse("", 0, format, "an empty List")
		return
	}
	first, field, found := skipped[0], "", describe(skipped[0])
	if first.hasAny("kind") {
		field = "kind"
	}
	if len(skipped) > 1 {
		found += fmt.Sprintf(" and %d more", len(skipped)-1)
	}
	b.refuse(field, first.line, format, found)
}

func describe(document *value) string {
	switch kind := document.get("kind").string(); {
	case kind != "":
		return fmt.Sprintf("kind %q of %q", clip(kind), clip(document.get("apiVersion").string()))
	case document.kind == objectKind:
		return "an object with no known key"
	case document.kind == listKind:
		return "a bare list (such as a JSON Patch)"
	}
	return "plain text"
}

func (b *builder) addOperator(document *value, hasHeader bool) {
	c := operatorChecker(&b.report)
	spec := c.readObject(document)
	if hasHeader {
		c.checkHeader(document, networkKind, operatorVersion)
	}
	part := b.newPart(spec, sharedOfOperator(spec), &source{root: document, unread: c.unread})
	part.Whole = hasHeader && part.shared.complete()
	b.keep(&b.file.Operator, part, "operator config")
}

func (b *builder) addCluster(document *value) {
	c := clusterChecker(&b.report)
	spec := c.readObject(document)
	c.checkHeader(document, networkKind, clusterVersion)
	part := b.newPart(spec, sharedOfCluster(spec), &source{
		root: document, unread: c.unread, renames: []rename{{typeField, networkTypeField}},
	})
	part.Whole = part.shared.complete()
	b.keep(&b.file.Cluster, part, "cluster config")
	if status := document.get("status", "clusterNetworkMTU"); status != nil {
		if mtu, _ := status.scalar.(int64); mtu > 0 && mtu <= math.MaxUint32 {
			b.file.RunningMTU = uint32(mtu)
		}
	}
}

func (b *builder) addAddons(document *value) {
	c := newChecker[object[addons.Spec]](&b.report)
	spec := c.readObject(document)
	c.checkHeader(document, addons.Kind, addonsVersion, addonsVersion+"alpha1")
	if b.file.addons != nil {
		b.refuseSecond(addons.Kind, b.file.addons.root, document)
		return
	}
	for _, key := range slices.Sorted(maps.Keys(spec)) {
		if field := "spec." + key; spec[key] == nil && !c.unread[field] {
			b.warn(field, document.lineOf(field),
				"has no value, which is the same as leaving it out; an add-on is requested with {}")
		}
	}
	b.file.Addons, b.file.addons = b.encode(spec), &source{root: document, unread: c.unread}
}

func (b *builder) newPart(spec patch, fields shared, from *source) *Part {
	return &Part{Patch: b.encode(spec), shared: fields, source: from}
}

func (b *builder) keep(slot **Part, part *Part, what string) {
	if *slot != nil {
		b.refuseSecond(what, (*slot).source.root, part.source.root)
		return
	}
	*slot = part
}

func (r *report) refuseSecond(what string, first, second *value) {
	r.refuse("", 0, "the %s is given twice, on lines %d and %d; a cluster has one, so merge them or keep one", what, first.line,
		second.line)
}

func (r *report) encode(spec patch) json.RawMessage {
	data, err := json.Marshal(spec)
	if err != nil {
		r.refuse("spec", 0, "has no JSON form: %v", err)
		return json.RawMessage("{}")
	}
	return data
}

// readObject checks a document and returns its spec, which is never nil.
func (c *checker) readObject(document *value) patch {
	spec, _ := c.object(document, c.root, "")["spec"].(patch)
	if name := document.get("metadata", "name").string(); name != "" && name != objectName {
		c.refuse("metadata.name", document.lineOf("metadata.name"),
			"is %q, but only the object named %s has any effect; rename it", clip(name), objectName)
	}
	if spec == nil {
		return patch{}
	}
	return spec
}

func (c *checker) checkHeader(document *value, kind string, versions ...string) {
	c.checkHeaderKey(document, "apiVersion", versions...)
	c.checkHeaderKey(document, "kind", kind)
	if document.get("metadata", "name").string() == "" && !c.unread["metadata"] && !c.unread["metadata.name"] {
		c.warn("metadata.name", document.line, "is missing and taken to be %s; kubectl would refuse the file", objectName)
	}
}

func (c *checker) checkHeaderKey(document *value, key string, allowed ...string) {
	switch given := document.get(key).string(); {
	case c.unread[key], slices.Contains(allowed, given):
	case given == "":
		c.refuse(key, document.line, "is missing; did you mean %s?", allowed[0])
	default:
		c.refuse(key, document.lineOf(key), "%q is not known; did you mean %s?", clip(given), allowed[0])
	}
}
