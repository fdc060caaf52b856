package safety_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/sandbox"
	"github.com/cnoctl/cnoctl/internal/sandbox/memory"
)

// advice is what a dry run says: why the change cannot start, and what its plan warns of.
type advice struct{ blockers, warnings string }

func (w *world) adviceOn(e control.Edit) (a advice) {
	w.t.Helper()
	must(w.t, w.try(func(ctx context.Context, s *control.Session) error {
		p, err := s.Propose(ctx, control.Change{Edit: e})
		if err != nil {
			return err
		}
		// These worlds have one master, which every plan with reboots mentions.
		ofOneMaster := func(warning string) bool { return strings.Contains(warning, "single control plane node") }
		a.warnings = strings.Join(slices.DeleteFunc(slices.Clone(p.Plan.Warnings), ofOneMaster), "\n")
		if p.Obstacles != nil {
			a.blockers = strings.Join(p.Obstacles.Details, "\n")
		}
		return nil
	}))
	return a
}

// expect takes a part of each text. An empty part asks for an empty text.
func (a advice) expect(t *testing.T, want advice) {
	t.Helper()
	says := func(text, part string) bool { return strings.Contains(text, part) && (part != "" || text == "") }
	if !says(a.blockers, want.blockers) || !says(a.warnings, want.warnings) {
		t.Errorf("got %+v\nwant %+v", a, want)
	}
}

// install says which system worker-1 runs, as its kubelet would.
func (w *world) install(id, image string) {
	const name = "worker-1"
	w.patch(find[corev1.Node](w.store, "", name), fmt.Sprintf(`{"metadata":{"labels":{"node.openshift.io/os_id":%q}}}`, id))
	node := find[corev1.Node](w.store, "", name).DeepCopy()
	node.Status.NodeInfo.OSImage = image
	must(w.t, w.Client.Status().Update(w.ctx, node))
}

var (
	encrypt    = control.SetIPsec(operv1.IPsecModeFull, false)
	addIPv6    = control.AddFamily(netip.MustParsePrefix("fd01::/48"), 0, netip.MustParsePrefix("fd02::/112"))
	smallerMTU = control.SetPodMTU(1300)
)

func TestIPsecIsRefusedOnHostsThatWouldNotGetItsPackages(t *testing.T) {
	t.Parallel()
	w := installed(t, besideStock, roomy)
	for _, system := range []struct {
		id, image string
		want      advice
	}{
		{"rhcos", "Red Hat Enterprise Linux CoreOS 416.94.202410020522-0", advice{}},
		{"rhel", "Red Hat Enterprise Linux CoreOS 9.6.20250530-0 (Plow)", advice{}},
		{"rhel", "Red Hat Enterprise Linux 8.10 (Ootpa)", advice{blockers: "RHEL node worker-1"}},
		{"fedora", "Fedora CoreOS 39.20240210.3.0", advice{blockers: "Fedora CoreOS node worker-1"}},
		{"centos", "CentOS Stream CoreOS 9.0.20250515-0", advice{warnings: "CentOS Stream CoreOS node worker-1"}},
	} {
		w.install(system.id, system.image)
		w.adviceOn(encrypt).expect(t, system.want)
		// That mode always names its prerequisites.
		external := system.want
		external.warnings = cmp.Or(external.warnings, "routingViaHost")
		w.adviceOn(control.SetIPsec(operv1.IPsecModeExternal, false)).expect(t, external)
		w.adviceOn(smallerMTU).expect(t, advice{})
	}
}

func TestARHELWorkerStopsEncryptionFromStartingButNotFromEnding(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		w := installed(t, m, withOVN(1354, operv1.IPsecModeExternal))
		w.install("rhel", "Red Hat Enterprise Linux 8.10 (Ootpa)")
		w.adviceOn(encrypt).expect(t, advice{blockers: "RHEL node worker-1"})
		w.adviceOn(control.SetIPsec(operv1.IPsecModeDisabled, false)).expect(t, advice{})
	})
}

func TestIPsecIsRefusedWhereALayeredImageWouldLackIt(t *testing.T) {
	t.Parallel()
	for release, want := range map[string]advice{"4.17.0": {blockers: "pool worker"}, "4.18.0": {}} {
		opts := roomy
		opts.Version = release
		w := installed(t, besideStock, opts)
		w.patch(find[corev1.Node](w.store, "", "worker-0"), `{"metadata":{"annotations":{`+
			`"machineconfiguration.openshift.io/currentImage":"os","machineconfiguration.openshift.io/desiredImage":"os"}}}`)
		w.adviceOn(encrypt).expect(t, want)
		w.adviceOn(smallerMTU).expect(t, advice{})
	}
}

func TestEachChangeSaysWhatWindowsNodesMiss(t *testing.T) {
	t.Parallel()
	w := installed(t, besideStock, withOVN(1354, operv1.IPsecModeExternal))
	must(t, w.AddNode(w.ctx, "win", sandbox.NodeOptions{Windows: true}))
	w.rest()
	w.adviceOn(smallerMTU).expect(t, advice{warnings: "does not reach Windows node win"})
	w.adviceOn(encrypt).expect(t, advice{warnings: "Windows node win stays unencrypted"})
	w.adviceOn(addIPv6).expect(t, advice{warnings: "pods on Windows node win keep one address family"})
	w.adviceOn(control.SetIPsec(operv1.IPsecModeDisabled, false)).expect(t, advice{})
}

func TestAStackConversionNamesTheVirtualAddressesThatItLeaves(t *testing.T) {
	t.Parallel()
	w := installed(t, besideStock, sandbox.Options{Platform: configv1.BareMetalPlatformType})
	warnsOfAddresses := func(e control.Edit, part string, addresses ...string) {
		t.Helper()
		infra := find[configv1.Infrastructure](w.store, "", "cluster").DeepCopy()
		infra.Status.PlatformStatus.BareMetal = &configv1.BareMetalPlatformStatus{APIServerInternalIPs: addresses}
		must(t, w.Client.Status().Update(w.ctx, infra))
		got := w.adviceOn(e).warnings
		if strings.Contains(got, "oc edit infrastructure") != (part != "") || !strings.Contains(got, part) {
			t.Errorf("with addresses %q the plan warns %q, want %q", addresses, got, part)
		}
	}
	warnsOfAddresses(addIPv6, "")
	warnsOfAddresses(addIPv6, "", "192.0.2.5", "2001:db8::5")
	warnsOfAddresses(addIPv6, "keep one address family", "192.0.2.5")
	w.cnoctl(dualStack)
	warnsOfAddresses(control.DropSecondFamily(), "", "192.0.2.5")
	warnsOfAddresses(control.DropSecondFamily(), "2001:db8::5", "192.0.2.5", "2001:db8::5")
}

func onOpenShiftSDN() sandbox.Options {
	sdn := sandbox.DefaultClusterConfig()
	sdn.NetworkType = "OpenShiftSDN"
	return sandbox.Options{Version: "4.16.0", ClusterConfig: sdn}
}

func TestLeavingOpenShiftSDNWarnsOfHostPoliciesAndOfTheRunnersPod(t *testing.T) {
	t.Parallel()
	w, leave := installed(t, besideStock, onOpenShiftSDN()), control.UseOVNKubernetes()
	if got := w.adviceOn(leave).warnings; strings.Contains(got, "Policy") || strings.Contains(got, "runner") {
		t.Errorf("with neither, the plan warns %q", got)
	}

	policy := &unstructured.Unstructured{}
	policy.SetGroupVersionKind(schema.GroupVersionKind{Group: "nmstate.io", Version: "v1", Kind: "NodeNetworkConfigurationPolicy"})
	policy.SetName("bond0")
	must(t, w.Client.Create(w.ctx, policy))
	must(t, w.Client.Create(w.ctx, &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "cnoctl", Name: "cnoctl-runner"}}))
	w.adviceOn(leave).expect(t, advice{warnings: "NodeNetworkConfigurationPolicy bond0"})
	w.adviceOn(leave).expect(t, advice{warnings: "Deployment cnoctl/cnoctl-runner"})
	w.adviceOn(smallerMTU).expect(t, advice{})

	w.fault = func(_ *process, r memory.Request, send func() error) error {
		if r.Kind.Group == "nmstate.io" {
			return apierrors.NewForbidden(schema.GroupResource{Group: r.Kind.Group}, "", nil)
		}
		return send()
	}
	w.adviceOn(leave).expect(t, advice{warnings: "nodenetworkconfigurationpolicies.nmstate.io were not checked"})
}

// findings lists what check cluster says as "severity Cause".
func (w *world) findings() (list []string) {
	must(w.t, w.try(func(ctx context.Context, s *control.Session) error {
		report, err := s.CheckCluster(ctx, false)
		for _, f := range report.Findings {
			list = append(list, string(f.Severity)+" "+f.Cause)
		}
		return err
	}))
	return list
}

func TestCheckClusterTellsALiveMigrationFromOneOfTheMTU(t *testing.T) {
	t.Parallel()
	w := installed(t, besideStock, onOpenShiftSDN())
	// Stock makes this edit itself, and then records it as applied.
	w.editSpec(`{"migration":{"mode":"Live","networkType":"OVNKubernetes",` +
		`"mtu":{"network":{"from":1450,"to":1400},"machine":{"to":1500}}}}`)
	applied, err := json.Marshal(w.operatorConfig().Spec)
	must(t, err)
	w.patch(find[corev1.ConfigMap](w.store, operatorNamespace, appliedName), fmt.Sprintf(`{"data":{"applied":%q}}`, applied))
	if got, want := w.findings(), []string{"blocker LiveMigration"}; !slices.Equal(got, want) {
		t.Errorf("found %q, want %q", got, want)
	}
}

func TestCheckClusterWarnsOfAReleaseThatItDoesNotKnow(t *testing.T) {
	t.Parallel()
	for release, want := range map[string][]string{"4.22.0": nil, "4.99.0": {"warning UnknownRelease"}} {
		if got := installed(t, besideStock, sandbox.Options{Version: release}).findings(); !slices.Equal(got, want) {
			t.Errorf("%s: found %q, want %q", release, got, want)
		}
	}
}
