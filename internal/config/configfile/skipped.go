package configfile

import (
	"regexp"
	"slices"

	addons "github.com/cnoctl/cnoctl/internal/addons/api"
	"github.com/cnoctl/cnoctl/internal/config/networkchange"
)

var (
	networkKinds = []string{networkKind, addons.Kind, networkchange.Kind}
	// networkInText finds the header of a network object in YAML or JSON that is held as text.
	networkInText = regexp.MustCompile(`\bkind"?:\s*["']?(` + networkKind + `|` + addons.Kind + `|` + networkchange.Kind + `)\b`)
	specInText    = regexp.MustCompile(`\bspec"?:`)
)

// reportSkipped says that a document was left out. It is only a note if that can hide nothing about the network.
func (b *builder) reportSkipped(document *value) {
	const remedy = "give the objects that it makes instead"
	switch kind := document.get("kind").string(); {
	case kind == "PolicyGenerator", kind == "PolicyGenTemplate":
		b.warn("", document.line, "skipped %s, which may make or patch a network configuration; %s", describe(document), remedy)
	case holdsNetwork(document):
		b.warn("", document.line, "skipped %s, so the network configuration in it is not judged; %s", describe(document), remedy)
	case b.expected[document]:
		b.note(document.line, "skipped %s, which is not a network configuration", describe(document))
	default:
		b.warn("", document.line, "skipped %s, which is not a network configuration", describe(document))
	}
}

// holdsNetwork looks at any depth for a network object, or a patch of one. To name one, as an owner or a selector does, is not to hold it.
func holdsNetwork(v *value) bool {
	isNetwork := slices.Contains(networkKinds, v.get("kind").string()) && recognise(v) != unrelatedForm
	if isNetwork && v.hasAny("spec", "patch") {
		return true
	}
	if text := v.string(); networkInText.MatchString(text) && specInText.MatchString(text) {
		return true
	}
	return slices.ContainsFunc(v.list(), holdsNetwork) ||
		v != nil && slices.ContainsFunc(v.entries, func(e entry) bool { return holdsNetwork(e.value) })
}
