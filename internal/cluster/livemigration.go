package cluster

import (
	configv1 "github.com/openshift/api/config/v1"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/names"
)

// LiveMigration reports whether the stock operator is changing the plugin by itself, or has just been asked to.
func (v *View) LiveMigration() bool {
	if v.Operator != nil && config.LiveMigration(&v.Operator.Spec) {
		return true
	}
	return v.Config != nil && asksForLiveMigration(v.Config)
}

func asksForLiveMigration(network *configv1.Network) bool {
	_, annotated := network.Annotations[names.LiveMigrationAnnotation]
	running := network.Status.NetworkType
	return annotated && running != "" && running != network.Spec.NetworkType
}
