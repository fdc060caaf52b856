package config

import (
	"fmt"
	"strconv"

	"github.com/cnoctl/cnoctl/machine"
)

// AppliedVersion is the newest version of an applied spec that this release reads.
const AppliedVersion = 1

// AppliedVersionAnnotation holds the version of the applied spec, which is in stock's
// format and has no room for one. Stock writes none; that counts as version 1.
const AppliedVersionAnnotation = "cnoctl.io/applied-version"

// CheckAppliedVersion refuses the value of AppliedVersionAnnotation if a newer release wrote it.
func CheckAppliedVersion(text string) error {
	if text == "" {
		return nil
	}
	version, err := strconv.Atoi(text)
	if err != nil {
		return fmt.Errorf("annotation %s: %w", AppliedVersionAnnotation, err)
	}
	if version > AppliedVersion {
		return &machine.NewerError{Found: version, Known: AppliedVersion}
	}
	return nil
}
