package sandbox_test

import (
	"fmt"
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	"github.com/cnoctl/cnoctl/internal/sandbox/release"
)

func TestTheServerTakesEveryReleasesCRD(t *testing.T) {
	for minor := release.Oldest; minor <= release.Newest; minor++ {
		crd, err := sandbox.OperatorCRD(t.Context(), fmt.Sprintf("4.%d", minor))
		must(t, err)
		// The server validates it before it finds that the name is taken.
		if err := server.Client.Create(t.Context(), crd, client.DryRunAll); !apierrors.IsAlreadyExists(err) {
			t.Errorf("4.%d: %v", minor, err)
		}
	}
}

func TestOneServerServesEachReleaseInTurn(t *testing.T) {
	for _, tc := range []struct {
		version                  string
		hasMode, hasSubresources bool
	}{{"4.11", false, false}, {"4.15", true, false}, {"4.22", true, true}} {
		t.Run(tc.version, func(t *testing.T) {
			w := stockOnServer(t, sandbox.Options{Version: tc.version})
			config := get[operv1.Network](w, "", "cluster")
			empty := client.RawPatch(types.MergePatchType, []byte(`{}`))
			err := w.Client.Status().Patch(w.ctx, config, empty)
			w.expect(apierrors.IsNotFound(err) != tc.hasSubresources, "a write to the status subresource: %v", err)

			mode := `{"spec":{"defaultNetwork":{"ovnKubernetesConfig":{"ipsecConfig":{"mode":"Full"}}}}}`
			err = w.Client.Patch(w.ctx, config, client.RawPatch(types.MergePatchType, []byte(mode)), client.FieldValidation("Strict"), client.DryRunAll)
			w.expect(apierrors.IsInvalid(err) != tc.hasMode, "a strict patch of the IPsec mode: %v", err)
		})
	}
}

func TestDualStackRebootsNothingOnVSphereWithRelease413(t *testing.T) {
	for _, tc := range []struct {
		version  string
		platform configv1.PlatformType
		reboots  int
	}{
		{"4.13", configv1.VSpherePlatformType, 0}, {"4.13", configv1.BareMetalPlatformType, 1}, {"4.14", configv1.VSpherePlatformType, 1},
	} {
		t.Run(tc.version+" "+string(tc.platform), func(t *testing.T) {
			w := inMemory(t, sandbox.Options{Masters: 1, Workers: 1, Version: tc.version, Platform: tc.platform})
			network := get[configv1.Network](w, "", "cluster")
			w.change(network, func() { network.Spec.ServiceNetwork = append(network.Spec.ServiceNetwork, "fd02::/112") })
			w.settle()
			w.expectReboots(tc.reboots)
		})
	}
}

func TestAnArbiterTakesOnlyItsOwnRolesMachineConfigs(t *testing.T) {
	w := inMemory(t, sandbox.Options{Masters: 2, Workers: 1, Arbiter: true})
	topology := get[configv1.Infrastructure](w, "", "cluster").Status.ControlPlaneTopology
	w.expect(topology == configv1.HighlyAvailableArbiterMode, "the topology is %s", topology)
	for _, role := range []string{"master", "worker"} {
		must(t, w.AddMachineConfig(w.ctx, "50-"+role, role))
	}
	w.settle()
	w.expect(w.Reboots()["arbiter-0"] == 0 && w.Reboots()["worker-0"] == 1, "the reboots are %v", w.Reboots())

	w.begin(1354, 1500)
	w.settle()
	w.expect(w.Machines()["arbiter-0"].Migrating && w.poolIs("arbiter", mcfgv1.MachineConfigPoolUpdated), "the arbiter was left out")
}

func TestEncryptionWithoutRoomIsAViolationBeforeIPsecHadModes(t *testing.T) {
	w := inMemory(t, sandbox.Options{Masters: 1, Workers: 1, Version: "4.14"})
	daemon := &appsv1.DaemonSet{}
	daemon.Namespace, daemon.Name = ovnNamespace, "ovn-ipsec-containerized"
	daemon.Spec.Selector, daemon.Spec.Template = podTemplate(nil)
	must(t, w.Client.Create(w.ctx, daemon))
	w.settle()
	w.expect(w.violated("lack the 46 bytes") && !w.violated("host support"), "the violations are %q", w.Violations())
}

func TestOptionsThatAReleaseCannotHaveAreRefused(t *testing.T) {
	for want, opts := range map[string]sandbox.Options{
		"OpenShift version": {Version: "latest"},
		"no arbiter nodes":  {Version: "4.18", Arbiter: true},
		"has no arbiter":    {Hosted: true, Arbiter: true},
		"has no spec.migration.mode": {
			Version: "4.14", OperatorConfig: &operv1.NetworkSpec{Migration: &operv1.NetworkMigration{Mode: "Live"}},
		},
	} {
		if err := opts.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q in it", err, want)
		}
	}
}
