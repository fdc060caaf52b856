package mtucheck

import (
	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/utils/ptr"

	"github.com/cnoctl/cnoctl/internal/config"
)

// ExpectedOf returns what nodes show once they run a spec. Its PodMTU is 0 under a third-party plugin.
func ExpectedOf(spec *operv1.NetworkSpec) Expected {
	mtu := int(config.PodMTU(spec))
	expected := Expected{PodMTU: mtu, PodRouteMTU: mtu, Overhead: int(config.Overhead(spec))}
	if migration := config.MTUMigration(spec); migration != nil && migration.Network != nil {
		from, to := int(ptr.Deref(migration.Network.From, 0)), int(ptr.Deref(migration.Network.To, 0))
		expected.PodMTU, expected.PodRouteMTU, expected.Changing = max(from, to), min(from, to), true
	}
	return expected
}
