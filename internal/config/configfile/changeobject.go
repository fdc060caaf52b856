package configfile

import (
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/networkchange"
)

// objectWarnings reads a NetworkChange as it was written, before its removals have become nulls.
func objectWarnings(document *value) []config.Fault {
	var r report
	switch name := document.get("metadata", "name").string(); {
	case name == "":
		r.warn("metadata.name", document.line, "is missing; kubectl would refuse the file")
	case len(validation.IsDNS1123Subdomain(name)) > 0:
		r.warn("metadata.name", document.lineOf("metadata.name"),
			"is %q, which the API server would refuse; use lower-case letters, digits, '-' and '.'", clip(name))
	}
	if edit := document.get("spec", "edit"); edit != nil {
		r.warnOfNulls(edit, "spec.edit")
	}
	return r.warnings
}

func (r *report) warnOfNulls(object *value, path string) {
	for _, e := range object.entries {
		field := path + "." + clip(e.key)
		if e.value.kind == nullKind {
			r.warn(field, e.line, "is null, which is refused in a cluster; to remove the field, set it to %s", networkchange.Remove)
		}
		r.warnOfNulls(e.value, field)
	}
}
