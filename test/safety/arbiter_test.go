package safety_test

import (
	"os"
	"strings"
	"testing"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"sigs.k8s.io/yaml"

	"github.com/cnoctl/cnoctl/internal/cli/control"
)

// documentedArbiterConfig is the MachineConfig that the refusal sends people to.
func documentedArbiterConfig(t failer) *mcfgv1.MachineConfig {
	page, err := os.ReadFile("../../docs/reference/preflight.md")
	must(t, err)
	_, rest, _ := strings.Cut(string(page), "```yaml\n")
	manifest, _, _ := strings.Cut(rest, "```")
	config := &mcfgv1.MachineConfig{}
	must(t, yaml.UnmarshalStrict([]byte(manifest), config))
	return config
}

func withArbiter(t failer, m mode) *world {
	opts := roomy
	opts.Masters, opts.Arbiter = 2, true
	return installed(t, m, opts)
}

func (w *world) expectIPsec(ending string, mode operv1.IPsecMode) {
	w.t.Helper()
	last := w.observer.seen.current()
	w.expect(last.Kind+" "+last.Phase == ending && gistOf(w.observer.seen.applied).IPsec == mode, "want %s, and %s applied", ending, mode)
}

func TestIPsecComesAndGoesOnceAnArbiterHasItsMachineConfig(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		w := withArbiter(t, m)
		w.adviceOn(encrypt).expect(t, advice{blockers: "create a MachineConfig for pool arbiter"})

		must(t, w.Client.Create(w.ctx, documentedArbiterConfig(t)))
		w.rest()
		w.observer.ownIPsec = "arbiter-0"
		w.adviceOn(encrypt).expect(t, advice{})
		w.cnoctl(edit(encrypt))
		w.expectIPsec("IPsecEnable Succeeded", operv1.IPsecModeFull)

		w.cnoctl(edit(control.SetIPsec(operv1.IPsecModeDisabled, false)))
		w.expectIPsec("IPsecDisable Succeeded", operv1.IPsecModeDisabled)
	})
}

func TestAnArbiterWithTheExtensionAloneIsWarnedOf(t *testing.T) {
	t.Parallel()
	w, config := withArbiter(t, besideStock), documentedArbiterConfig(t)
	config.Spec.Config.Raw = []byte(`{"ignition":{"version":"3.2.0"}}`)
	must(t, w.Client.Create(w.ctx, config))
	w.rest()
	w.adviceOn(encrypt).expect(t, advice{warnings: "no MachineConfig of pool arbiter has the unit"})
	w.cnoctl(edit(encrypt))
	w.expectIPsec("IPsecEnable Succeeded", operv1.IPsecModeFull)
}

func TestTheAdministratorsOwnIPsecMustListTheExtension(t *testing.T) {
	t.Parallel()
	w := installed(t, besideStock, roomy)
	for role, extensions := range map[string][]string{"master": {"ipsec"}, "worker": nil} {
		config := documentedArbiterConfig(t)
		config.Name, config.Labels[mcfgv1.MachineConfigRoleLabelKey] = "99-own-"+role, role
		config.Annotations, config.Spec.Extensions = map[string]string{"user-ipsec-machine-config": "true"}, extensions
		must(t, w.Client.Create(w.ctx, config))
	}
	w.rest()
	w.adviceOn(encrypt).expect(t, advice{blockers: "pool worker selects no MachineConfig", warnings: "administrator's own"})
}
