package configfile

import (
	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
)

// Aside is a NetworkChange that came with other network objects, as in a folder that keeps past changes.
type Aside struct {
	*File
	line position
}

// Asides returns the NetworkChanges that are no part of the file's own change.
func (f *File) Asides() []Aside { return f.asides }

// Remark returns a message about the change as a whole, with its line.
func (a Aside) Remark(message string) config.Fault {
	return config.Fault{Message: withLine(message, a.line)}
}

// addChanges makes a NetworkChange that is alone the file's change, and sets any others aside.
func (b *builder) addChanges() {
	for _, document := range b.changes {
		if b.objects == 1 {
			b.addChange(document)
			return
		}
		var own builder
		own.addChange(document)
		own.file.Faults, own.file.Warnings = own.faults, own.warnings
		b.file.asides = append(b.file.asides, Aside{&own.file, document.line})
		b.note(document.line, "a NetworkChange among other network objects is a change of its own, and its edit is left out of theirs; "+
			"give it alone to render it")
	}
}

// asideFaults lists what is invalid in the changes that were set aside, each merged onto base, which may be nil.
// Whether one is safe is not asked, since it may have run long ago.
func (f *File) asideFaults(base *operv1.NetworkSpec, c config.Cluster) (faults []config.Fault) {
	for _, change := range f.asides {
		if result := change.Judge(base, c); result.Verdict == config.Invalid && len(faults) < MaxFaults {
			faults = append(faults, result.Errors...)
		}
	}
	return faults
}

// SeveralChanges returns a fault if the file is more than one change. To act on the rest
// of it would bypass the schedule and the hosts' part of a NetworkChange for the same edit.
func (f *File) SeveralChanges() []config.Fault {
	if len(f.asides) == 0 {
		return nil
	}
	return []config.Fault{{Field: "kind", Message: withLine(
		"is NetworkChange, which must be the only object about the network that is given; name it alone, or the others without it",
		f.asides[0].line)}}
}
