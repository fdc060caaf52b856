package migrations_test

import (
	"strings"
	"testing"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
	rt "github.com/cnoctl/cnoctl/internal/workflow/store/storetest"
	"github.com/cnoctl/cnoctl/migrations"
)

func TestExternalIPsecNamesThePrerequisitesThatApply(t *testing.T) {
	for _, c := range []struct {
		mode                    operv1.IPsecMode
		local, nmstate, routing bool
	}{
		{mode: operv1.IPsecModeExternal, nmstate: true, routing: true},
		{mode: operv1.IPsecModeExternal, local: true, nmstate: true},
		{mode: operv1.IPsecModeFull},
	} {
		applied := rt.Spec(1354)
		applied.DefaultNetwork.OVNKubernetesConfig.GatewayConfig = &operv1.GatewayConfig{RoutingViaHost: c.local}
		desired := applied.DeepCopy()
		config.SetIPsecMode(desired, c.mode)
		warnings := strings.Join(rt.Plan(t, migrations.Request{Applied: applied, Desired: desired}).Warnings, "\n")
		if strings.Contains(warnings, "NMState") != c.nmstate || strings.Contains(warnings, "routingViaHost: true") != c.routing {
			t.Errorf("%+v: the warnings are %q", c, warnings)
		}
	}
}

func TestOnlyAPlanThatEndsEncryptionWarnsOfItsOutage(t *testing.T) {
	modes := []operv1.IPsecMode{operv1.IPsecModeDisabled, operv1.IPsecModeExternal, operv1.IPsecModeFull}
	for i, from := range modes {
		for _, to := range modes[:i] {
			applied, desired := rt.Spec(1354), rt.Spec(1354)
			config.SetIPsecMode(applied, from)
			config.SetIPsecMode(desired, to)
			warnings := strings.Join(rt.Plan(t, migrations.Request{Applied: applied, Desired: desired}).Warnings, "\n")
			if strings.Contains(warnings, "lose touch") != (from == operv1.IPsecModeFull) {
				t.Errorf("%s to %s: the warnings are %q", from, to, warnings)
			}
		}
	}
}
