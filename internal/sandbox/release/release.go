// Package release says how the OpenShift releases that the sandbox imitates differ in their API.
//
// Each is imitated as it is at the head of its branch, so an early z-stream can lack a field. A test compares the
// derived CRD's fields, types, defaults, list types and subresources with the release's own. Patterns, bounds and
// most CEL rules stay those of the newest.
package release

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/version"
)

// The minor versions of OpenShift 4 that the sandbox knows. One outside them is imitated as the nearest.
const (
	Oldest = 11
	Newest = 22
)

// Release is a version of OpenShift.
type Release struct {
	name   string
	parsed *version.Version
}

// Parse reads a version such as 4.16.3, or 4.16 for 4.16.0.
func Parse(text string) (Release, error) {
	parsed, err := version.ParseGeneric(text)
	if err != nil {
		return Release{}, fmt.Errorf("read the OpenShift version: %w", err)
	}
	if len(parsed.Components()) == 2 && text == parsed.String() {
		text += ".0"
	}
	return Release{name: text, parsed: parsed}, nil
}

func (r Release) String() string { return r.name }

// Before reports whether the release is older than 4.minor.
func (r Release) Before(minor uint) bool { return r.parsed.LessThan(version.MajorMinor(4, minor)) }

// Is reports whether the release is one of 4.minor.
func (r Release) Is(minor uint) bool { return !r.Before(minor) && r.Before(minor+1) }

// HasStatusSubresource reports whether the operator config has one.
func (r Release) HasStatusSubresource() bool { return !r.Before(18) }

// HasIPsecModes is false where any ipsecConfig means encryption, by daemons that run in pods.
func (r Release) HasIPsecModes() bool { return !r.Before(15) }

// RefusesSDN reports whether stock calls OpenShiftSDN unsupported. Later it takes it for a third party's plugin.
func (r Release) RefusesSDN() bool { return !r.Before(17) && r.Before(22) }
