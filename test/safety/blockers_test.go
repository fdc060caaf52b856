package safety_test

import (
	"context"
	"encoding/json"
	"net/netip"
	"slices"
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/sandbox"
)

func (w *world) expectHeld(place, cause string) {
	w.t.Helper()
	at := w.observer.seen.current()
	w.expect(at.place() == place && at.Blocked.Cause == cause, "want it held at %s by %s", place, cause)
}

func (w *world) expectNoReboots() {
	w.t.Helper()
	for node, count := range w.observer.reboots() {
		w.expect(count == 0, "%s has rebooted", node)
	}
}

// drained is a cluster whose budgets count: with one master the MCO drains nothing.
var drained = sandbox.Options{Masters: 3}

// Each of these brings a blocker about, and returns what clears it.

func upgradeUnderWay(w *world) func() {
	report := func(state configv1.UpdateState) {
		version := find[configv1.ClusterVersion](w.store, "", "version").DeepCopy()
		version.Status.History = []configv1.UpdateHistory{{State: state}}
		must(w.t, w.Client.Status().Update(w.ctx, version))
	}
	report(configv1.PartialUpdate)
	return func() { report(configv1.CompletedUpdate) }
}

func budgetThatNeverAllows(w *world) func() {
	budget := &policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "db"}}
	must(w.t, w.Client.Create(w.ctx, budget))
	budget.Status = policyv1.PodDisruptionBudgetStatus{ExpectedPods: 1, CurrentHealthy: 1}
	must(w.t, w.Client.Status().Update(w.ctx, budget))
	return func() { must(w.t, w.Client.Delete(w.ctx, budget)) }
}

func rebootExemption(w *world) func() {
	none := []operv1.NodeDisruptionPolicySpecAction{{Type: operv1.NoneSpecAction}}
	policy := &operv1.MachineConfiguration{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}}
	policy.Spec.NodeDisruptionPolicy = operv1.NodeDisruptionPolicyConfig{
		Units: []operv1.NodeDisruptionPolicySpecUnit{{Name: "mtu-migration.service", Actions: none}},
		Files: []operv1.NodeDisruptionPolicySpecFile{{Path: "/usr/local/bin", Actions: none}},
	}
	must(w.t, w.Client.Create(w.ctx, policy))
	return func() { must(w.t, w.Client.Delete(w.ctx, policy)) }
}

func (w *world) approveByAnnotation() {
	w.rest()
	w.patch(w.operatorConfig(), `{"metadata":{"annotations":{"cnoctl.io/approve":"`+w.observer.seen.current().ID+`"}}}`)
	w.rest()
}

func TestABlockerHoldsTheFirstStepUntilItClears(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		w := installed(t, m, drained)
		if m == besideStock {
			must(t, w.try(migrateMTU(1300)))
		} else {
			w.editOVN(`{"mtu":1300}`)
		}
		clears := []func(){upgradeUnderWay(w), rebootExemption(w), budgetThatNeverAllows(w)}
		w.approveByAnnotation()
		for i, cause := range []string{"UpgradeUnderWay", "RebootExempt", "BudgetNeverAllows"} {
			w.expectHeld("1 Validating", cause)
			w.expectNoReboots()
			clears[i]()
			w.rest()
		}
		w.expectMigrated()
	})
}

func TestAnEditThatWaitsForAnUpgradeDoesNotHoldItUp(t *testing.T) {
	t.Parallel()
	w := installed(t, native, drained)
	finish := upgradeUnderWay(w)
	w.editOVN(`{"mtu":1300}`)
	w.approveByAnnotation()
	upgrade(w)
	w.expectHeld("1 Validating", "UpgradeUnderWay")
	reported := find[operv1.Network](w.store, "", "cluster").Status.Version
	w.expect(reported == w.release, "the operator reports release %s, so the upgrade would never end", reported)
	finish()
	w.rest()
	w.expectMigrated()
}

func TestOnlyWhatWouldSpoilALaterStepHoldsIt(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		w := installed(t, m, drained)
		w.stopAt("1 Finalizing", migrateMTU(1300))
		finishUpgrade := upgradeUnderWay(w)
		budgetThatNeverAllows(w)
		withdraw := rebootExemption(w)
		w.rest()
		// Our own operator would finish no upgrade while it waited.
		if m == besideStock {
			w.expectHeld("2 Validating", "UpgradeUnderWay")
			finishUpgrade()
			w.rest()
		}
		w.expectHeld("2 Validating", "RebootExempt")
		withdraw()
		w.rest()
		w.expectMigrated()
	})
}

func TestNoBlockerHoldsAnAbort(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		w := installed(t, m, drained)
		w.cnoctl(change(control.Change{Edit: smallerMTU, PauseAfterStep: true}))
		upgradeUnderWay(w)
		budgetThatNeverAllows(w)
		rebootExemption(w)
		w.cnoctl(abort)
		w.expectPhase("Aborted")
	})
}

func TestIgnoredBudgetsStayIgnored(t *testing.T) {
	t.Parallel()
	w := installed(t, native, drained)
	must(t, w.try(change(control.Change{Edit: smallerMTU, IgnoreBudgets: true})))
	budgetThatNeverAllows(w)
	w.rest()
	w.expectMigrated()

	w.editOVN(`{"mtu":1290}`)
	w.approveByAnnotation()
	w.expectHeld("1 Validating", "BudgetNeverAllows")
	w.cnoctl(func(ctx context.Context, s *control.Session) error {
		return s.IgnoreBudgets(ctx, w.observer.seen.current().ID)
	})
	w.expectPhase("Succeeded")
}

func TestAnEditThatABlockerHoldsCanBeUndone(t *testing.T) {
	t.Parallel()
	w := installed(t, native, roomy)
	w.install("rhel", "Red Hat Enterprise Linux 8.10 (Ootpa)")
	w.editOVN(`{"ipsecConfig":{"mode":"Full"}}`)
	w.rest()
	w.expectHeld("1 Validating", "IPsecUnavailable")
	w.editOVN(`{"ipsecConfig":{"mode":"Disabled"}}`)
	w.rest()
	w.expectPhase("Succeeded")
	w.expectNoReboots()
}

func TestAnEditMeetsTheTableOfReleases(t *testing.T) {
	t.Parallel()
	w := newWorld(t, native, sandbox.Options{Platform: configv1.VSpherePlatformType})
	w.release = "4.13.0"
	w.rest()
	w.observer.begin()
	w.patch(find[configv1.Network](w.store, "", "cluster"), `{"spec":{"serviceNetwork":["172.30.0.0/16","fd02::/112"],`+
		`"clusterNetwork":[{"cidr":"10.128.0.0/14","hostPrefix":23},{"cidr":"fd01::/48","hostPrefix":64}]}}`)
	w.rest()
	w.expectHeld("1 Validating", "Unsupported")
}

func TestANewRangeIsCheckedAgainstTheHostsAndUserDefinedNetworks(t *testing.T) {
	t.Parallel()
	w := installed(t, native, sandbox.Options{})
	w.patch(find[corev1.Node](w.store, "", "worker-0"),
		`{"metadata":{"annotations":{"k8s.ovn.org/node-primary-ifaddr":"{\"ipv4\":\"172.20.0.5/16\"}"}}}`)
	node := find[corev1.Node](w.store, "", "worker-1").DeepCopy()
	node.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: "10.132.0.9"}}
	must(t, w.Client.Status().Update(w.ctx, node))
	of := func(cidr string) []netip.Prefix { return []netip.Prefix{netip.MustParsePrefix(cidr)} }
	masquerade := control.SetInternalSubnets(nil, nil, of("169.254.128.0/17"))
	expectBlockers := func(e control.Edit, words string) {
		t.Helper()
		if got := w.adviceOn(e).blockers; !strings.Contains(got, words) || words == "" && got != "" {
			t.Errorf("got %q, want %q", got, words)
		}
	}
	expectBlockers(control.SetInternalSubnets(of("10.132.0.0/16"), nil, nil), "worker-1")
	expectBlockers(control.SetInternalSubnets(nil, of("172.20.128.0/17"), nil), "worker-0")
	expectBlockers(control.ExpandPool(netip.MustParsePrefix("10.128.0.0/13")), "worker-1")
	expectBlockers(masquerade, "")

	network := &unstructured.Unstructured{}
	must(t, network.UnmarshalJSON([]byte(
		`{"apiVersion":"k8s.ovn.org/v1","kind":"UserDefinedNetwork","metadata":{"name":"red","namespace":"default"}}`)))
	must(t, w.Client.Create(w.ctx, network))
	expectBlockers(masquerade, "default/red")
	expectBlockers(control.SetInternalSubnets(of("100.70.0.0/16"), nil, nil), "")

	w.editOVN(`{"ipv4":{"internalJoinSubnet":"10.132.0.0/16"}}`)
	w.rest()
	w.expectHeld("1 Validating", "RangeInUse")
}

func TestAFatalEditIsRejected(t *testing.T) {
	t.Parallel()
	w := installed(t, native, sandbox.Options{})
	w.expectError(w.try(edit(control.AddFamily(netip.MustParsePrefix("fd01::/64"), 0, netip.MustParsePrefix("fd02::/112")))), "refuses to start")
	w.editOVN(`{"ipv4":{"internalJoinSubnet":"127.0.0.0/16"}}`)
	w.rest()
	w.expectPhase("Rejected")
}

func TestCheckClusterNamesARefusedEditAndOurOwnPause(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		w := installed(t, m, sandbox.Options{})
		w.observer.disturbed = true
		w.editOVN(`{"genevePort":6082}`)
		w.rest()
		if m == besideStock {
			// Stock holds its complaint back for two minutes.
			w.letPass(absence)
			w.editOVN(`{"genevePort":6083}`)
			w.rest()
		}
		w.expect(slices.Contains(w.findings(), "blocker OperatorDegraded"), "findings: %q", w.findings())
		w.editOVN(`{"genevePort":6081}`)
		w.rest()
		must(t, w.try(migrateMTU(1300)))
		w.cnoctl(pause)
		w.expect(slices.Contains(w.findings(), "blocker PoolPaused"), "findings: %q", w.findings())
	})
}

func TestAMigrationUnderAThirdPartyPluginIsRefusedAndNeverAdvised(t *testing.T) {
	t.Parallel()
	calico := sandbox.DefaultClusterConfig()
	calico.NetworkType = "Calico"
	w := installed(t, besideStock, sandbox.Options{Version: "4.16.0", ClusterConfig: calico})
	w.expectError(w.try(edit(func(spec *operv1.NetworkSpec, _ uint32) error {
		return json.Unmarshal([]byte(migrationByHand), spec)
	})), "cannot change the MTU of Calico")
	w.observer.watching = false
	w.editSpec(migrationByHand)
	w.rest()
	notes := w.notes()
	w.expect(strings.Contains(notes, "third-party") && !strings.Contains(notes, "--to"), "notes: %q", notes)
}
