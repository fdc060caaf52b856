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
	// A document with no header is a patch of it.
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

	addons *source
}

// Part is what a file says about one Network object.
type Part struct {
	// Patch is the spec as a JSON merge patch: a null deletes. Keys and values
	// that are listed in File.Faults are left out.
	Patch json.RawMessage
	// Whole says that this is an object with a header, both pools and a type.
	// Anything less is a fragment.
	Whole bool

	source *source
	shared shared
}

// Read reads a file in any of its forms. It fails only when r does: whatever is
// wrong with the content is in File.Faults.
func Read(r io.Reader) (*File, error) {
	data, err := readBounded(r)
	if err != nil {
		return nil, err
	}
	var b builder
	if documents, refusal := parse(data); refusal != nil {
		b.refuse("", 0, "%s", refusal)
	} else {
		b.build(documents)
	}
	b.file.Faults, b.file.Warnings = b.faults, b.warnings
	return &b.file, nil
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
