package migrations

import (
	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
)

// Upgrade rolls the operands to the release of a new operator. The spec stays as it is.
const Upgrade Kind = "Upgrade"

// ForRelease plans an upgrade, or a downgrade.
func ForRelease(applied *operv1.NetworkSpec, from, to string) Plan {
	spec := config.Recorded(applied)
	return Plan{Kind: Upgrade, From: spec, Release: to, Steps: []Step{{
		Summary: "Update the network's pods from release " + from + " to " + to, Spec: spec,
		NoReturn: "the release is the running operator's; deploy the earlier operator to go back",
	}}}
}
