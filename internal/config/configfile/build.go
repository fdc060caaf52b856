package configfile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	addons "github.com/cnoctl/cnoctl/internal/addons/api"
	"github.com/cnoctl/cnoctl/internal/names"
)

// builder sorts the documents of files into a File.
type builder struct {
	report
	file File
	// values counts what the files have expanded to, and objects their network configurations.
	values, objects int
	// changes holds the NetworkChanges, which are read once it is known what else there is.
	changes []*value
	// skipped holds the documents that are about something else, and expected those of them that are no surprise.
	skipped  []*value
	expected map[*value]bool
	// given has, by kind, the objects that the present file has given at its top level.
	given map[string]*value
	// listed has, by folder, the paths that its kustomization lists, and found the folders' network objects.
	listed map[string][]string
	found  []foundObject
}

func (b *builder) build(inputs []Input) {
	b.expected, b.listed = map[*value]bool{}, map[string][]string{}
	for _, input := range inputs {
		if b.addFile(input); b.values > MaxValuesInAll || b.objects > MaxObjects {
			b.refuse("", nowhere, "the files have more than the limit of %d values or %d network objects in all", MaxValuesInAll, MaxObjects)
			return
		}
	}
	if b.objects == 0 && len(b.faults) == 0 {
		b.refuseNothingFound("the folder", b.skipped)
		return
	}
	b.refuseUnlisted()
	b.addChanges()
	for _, document := range b.skipped {
		b.reportSkipped(document)
	}
	b.warnOfDisagreement()
}

func (b *builder) addFile(input Input) {
	name := printable(input.Name)
	if input.Unread {
		b.note(nowhere, "skipped %s, since %v", name, ErrOtherName)
		return
	}
	e := expander{start: position{file: name}}
	documents, err := e.parse(input.Data)
	if err == nil {
		b.given = map[string]*value{}
		var found []embedded
		if found, err = b.unwrap(&e, documents); err == nil {
			b.addDocuments(found, input, name)
		}
	}
	b.values += e.values
	switch {
	case err == nil, input.InFolder && errors.Is(err, errEmpty):
	case name == "":
		b.refuse("", nowhere, "%s", err)
	default:
		b.refuse("", nowhere, "%s: %s", name, err)
	}
}

func (b *builder) addDocuments(documents []embedded, input Input, name string) {
	var skipped []*value
	// A folder holds other objects as a matter of course, and a policy comes with its placement.
	mixed := input.InFolder || input.Piped || slices.ContainsFunc(documents, func(document embedded) bool { return document.wrapped })
	for _, document := range documents {
		found := recognise(document.value)
		if isKustomization(document.value, input.Name) {
			b.checkKustomization(document.value)
			b.addListed(document.value, input.Name)
			found, b.expected[document.value] = unrelatedForm, true
		} else if mixed && document.hasAny("kind") {
			b.expected[document.value] = true
		}
		if found == unrelatedForm || found == jsonPatchForm && input.InFolder && !patchesNetwork(document.value) {
			skipped = append(skipped, document.value)
			continue
		}
		b.objects++
		if input.InFolder {
			b.found = append(b.found, foundObject{input.Name, document.line})
		}
		b.addDocument(document, found)
	}
	if len(skipped) < len(documents) || input.InFolder {
		b.skipped = append(b.skipped, skipped...)
		return
	}
	b.refuseNothingFound(cmp.Or(name, "the file"), skipped)
}

func (b *builder) addDocument(document embedded, found form) {
	switch found {
	case operatorForm:
		b.addOperator(document, true)
	case patchForm:
		b.addOperator(document, false)
	case bareSpecForm:
		document.value = underSpec(document.value)
		b.addOperator(document, false)
	case clusterForm:
		b.addCluster(document, true)
	case clusterPatchForm:
		b.addCluster(document, false)
	case jsonPatchForm:
		b.addJSONPatch(document.value)
	case installForm:
		b.addInstallConfig(document)
	case addonsForm:
		b.addAddons(document.value)
	case changeForm:
		b.changes = append(b.changes, document.value)
	case preReleaseForm:
		b.refuse("apiVersion", document.lineOf("apiVersion"),
			"names the API from before OpenShift 4.1; use %s and kind Network, with clusterNetwork, "+
				"hostPrefix and a list as serviceNetwork", operatorVersion)
	}
}

func (b *builder) refuseNothingFound(where string, skipped []*value) {
	const format = "%s holds no network configuration, only %s; give a Network object, a patch of its spec, " +
		"or an install-config"
	if len(skipped) == 0 {
		b.refuse("", nowhere, format, where, "an empty List or comments")
		return
	}
	first, field, found := skipped[0], "", describe(skipped[0])
	if first.hasAny("kind") {
		field = "kind"
	}
	if len(skipped) > 1 {
		found += fmt.Sprintf(" and %d more", len(skipped)-1)
	}
	b.refuse(field, first.line, format, where, found)
}

func describe(document *value) string {
	switch kind := document.get("kind").string(); {
	case kind != "":
		return fmt.Sprintf("kind %q of %q", clip(kind), clip(document.get("apiVersion").string()))
	case document.kind == objectKind:
		return "an object with no known key"
	case document.kind == listKind:
		return "a bare list"
	}
	return "plain text"
}

func (b *builder) addOperator(document embedded, hasHeader bool) {
	c := operatorChecker(&b.report)
	spec := c.readObject(document.value)
	if hasHeader {
		c.checkHeader(document.value, networkKind, operatorVersion)
	}
	part := b.newPart(spec, sharedOfOperator(spec), &source{root: document.value, unread: c.unread})
	part.Whole = hasHeader && !document.fragment && part.shared.complete()
	b.keep(&b.file.Operator, part, document, operatorConfig)
}

func (b *builder) addCluster(document embedded, hasHeader bool) {
	c := clusterChecker(&b.report)
	spec := c.readObject(document.value)
	if hasHeader {
		c.checkHeader(document.value, networkKind, clusterVersion)
	}
	b.checkLiveMigration(document.value, hasHeader)
	part := b.newPart(spec, sharedOfCluster(spec), &source{
		root: document.value, unread: c.unread, renames: []rename{{typeField, networkTypeField}}, elsewhere: "in the operator config",
	})
	part.Whole = hasHeader && part.shared.complete()
	b.keep(&b.file.Cluster, part, document, clusterConfig)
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

// checkLiveMigration speaks up because only the spec is ever written, and without
// the annotation a new networkType means the offline migration, with its outage.
func (b *builder) checkLiveMigration(document *value, hasHeader bool) {
	e := document.get("metadata", "annotations").entry(names.LiveMigrationAnnotation)
	ended := document.get("status", "networkType").string() == document.get("spec", "networkType").string()
	if e == nil || e.value.kind == nullKind || ended {
		return
	}
	// A whole object may be kept in Git long after its migration.
	say := b.refuse
	if hasHeader {
		say = b.warn
	}
	say(join("metadata.annotations", e.key), e.line, "asks OpenShift's network operator for its live migration between plugins, "+
		"which cnoctl does not start; send this to Network.config.openshift.io with oc patch, "+
		"or migrate with an outage by cnoctl migrate ovn-kubernetes")
}

func (b *builder) newPart(spec patch, fields shared, from *source) *Part {
	return &Part{Patch: b.encode(spec), spec: spec, shared: fields, sources: []*source{from}}
}

func (r *report) refuseSecond(what string, first, second *value) {
	where := fmt.Sprintf("%s and %s", first.line, second.line)
	if first.line.file == "" {
		where = fmt.Sprintf("lines %d and %d", first.line.number, second.line.number)
	}
	r.refuse("", nowhere, "the %s is given twice, on %s; a cluster has one, so merge them or keep one", what, where)
}

func (r *report) encode(spec patch) json.RawMessage {
	data, err := json.Marshal(spec)
	if err != nil {
		r.refuse("spec", nowhere, "has no JSON form: %v", err)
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
