// Package configfile reads network configuration files as people bring them.
// It recognises each form by its content, and judges it offline.
package configfile

import (
	"encoding/json"
	"errors"
	"io"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/networkchange"
)

// File is what a configuration file holds.
type File struct {
	// Operator is the operator config (Network.operator.openshift.io), or nil.
	// A document with no header is a patch of it, unless only the cluster config has its keys.
	Operator *Part
	// Cluster is the cluster config (Network.config.openshift.io), or nil. An
	// install-config's networking block is read as one.
	Cluster *Part
	// Addons is the spec of a NetworkAddonsConfig as JSON, or nil.
	Addons json.RawMessage
	// Change is the spec of a NetworkChange, or nil. Its edit is in Operator and Cluster too.
	Change *networkchange.Spec
	// Platform is the one an install-config names, or empty.
	Platform configv1.PlatformType
	// RunningMTU is the pod MTU in the status of a dumped cluster config, or 0.
	RunningMTU uint32

	// Faults is what is wrong with the file's form: syntax, keys and types of
	// value. Judge adds the faults of its meaning.
	Faults   []config.Fault
	Warnings []config.Fault
	// Notes tell what was left out and is no cause for concern, such as a folder's other objects.
	Notes []config.Fault

	// OptionFaults is what could work on no cluster in the schedule, the interfaces and the options of Change.
	// They are apart from Faults, since a flag may replace the schedule, and an object that runs must stay readable.
	OptionFaults []config.Fault
	// ObjectWarnings is what apply takes, but what would keep Change from running as an object in a cluster.
	ObjectWarnings []config.Fault

	// asides are the NetworkChanges that did not come alone. Each is a change of its own, and no part of this one.
	asides []Aside
	addons *source
	// operations are those of JSON Patches, until Resolved makes merge patches of them.
	operations []operation
	// install is set if an install-config was read.
	install *installation
}

// Part is what a file says about one Network object.
type Part struct {
	// Patch is the spec as a JSON merge patch: a null deletes. Keys and values
	// that are listed in File.Faults are left out.
	Patch json.RawMessage
	// Whole says that this is an object with a header, both pools and a type.
	// Anything less is a fragment.
	Whole bool

	spec    patch
	sources []*source
	shared  shared
}

// Input is one of the files that make up a configuration.
type Input struct {
	// Name appears in faults. It is empty for a file that is read alone.
	Name string
	// InFolder marks a file that nobody named, and that may therefore be about something else.
	InFolder bool
	// Unread marks a folder's file whose name is not that of a manifest. It has no Data.
	Unread bool
	// Piped marks standard input, where a tool such as kustomize puts all of a folder's objects.
	Piped bool
	Data  []byte
}

// Read reads a file in any of its forms. It fails only when r does: whatever is
// wrong with the content is in File.Faults.
func Read(r io.Reader) (*File, error) {
	data, err := ReadBounded(r)
	if err != nil {
		return nil, err
	}
	return Combine([]Input{{Data: data}}), nil
}

// Combine reads several files as one configuration. Two that give a field different values are at fault.
func Combine(inputs []Input) *File {
	var b builder
	b.build(inputs)
	b.file.Faults, b.file.Warnings, b.file.Notes = b.faults, b.warnings, b.notes
	return &b.file
}

// Err joins the file's faults into one error, or returns nil.
func (f *File) Err() error { return joinFaults(f.Faults) }

func joinFaults(faults []config.Fault) error {
	var errs []error
	for _, fault := range faults {
		errs = append(errs, errors.New(fault.String()))
	}
	return errors.Join(errs...)
}
