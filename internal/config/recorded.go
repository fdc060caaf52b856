package config

import operv1 "github.com/openshift/api/operator/v1"

// Recorded returns the one form in which plans hold specs and our operator
// stores them: stock's format, with every default explicit.
func Recorded(spec *operv1.NetworkSpec) *operv1.NetworkSpec {
	spec = AsApplied(Normalized(Defaulted(spec, spec, Cluster{})))
	spec.ManagementState = operv1.Managed
	return spec
}
