package render_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/render"
)

const (
	calico         = "defaultNetwork: {type: Calico}"
	noDiagnostics  = "disableNetworkDiagnostics: true"
	dhcpNetwork    = "{type: SimpleMacvlan, name: leased}"
	sharedNetwork  = `{type: Raw, name: shared, rawCNIConfig: '{"ipam": {"type": "whereabouts"}}'}`
	multusFamily   = "multus multus-additional-cni-plugins multus-admission-controller network-metrics-daemon "
	diagnosticPods = "network-check-source network-check-target "
)

func sdn(fields string) string {
	return "defaultNetwork: {type: OpenShiftSDN, openshiftSDNConfig: {" + fields + "}}"
}

func renderWith(t *testing.T, fact func(*render.Facts), patches ...string) rendered {
	t.Helper()
	return objects(t, defaulted(specWith(t, patches...)), facts(fact))
}

func TestEachOperandIsDeployedOnlyWhenNeeded(t *testing.T) {
	const bare = "{disableMultiNetwork: true, deployKubeProxy: false, disableNetworkDiagnostics: true}"
	mode := func(mode configv1.NetworkDiagnosticsMode) func(*render.Facts) {
		return func(f *render.Facts) { f.Diagnostics.Mode = mode }
	}
	for name, c := range map[string]struct {
		patches []string
		fact    func(*render.Facts)
		want    string
	}{
		"OVN":                    {want: multusFamily + diagnosticPods},
		"SDN":                    {patches: []string{sdn("")}, want: multusFamily + diagnosticPods + "sdn sdn-controller"},
		"third party":            {patches: []string{calico}, want: multusFamily + diagnosticPods + names.KubeProxy},
		"nothing":                {patches: []string{calico, bare}},
		"policy":                 {patches: []string{noDiagnostics, "useMultiNetworkPolicy: true"}, want: multusFamily + "multus-networkpolicy"},
		"policy without Multus":  {patches: []string{bare, "useMultiNetworkPolicy: true"}},
		"DHCP":                   {patches: []string{noDiagnostics, "additionalNetworks: [" + dhcpNetwork + "]"}, want: multusFamily + "dhcp-daemon"},
		"whereabouts":            {patches: []string{noDiagnostics, "additionalNetworks: [" + sharedNetwork + "]"}, want: multusFamily + "whereabouts-reconciler whereabouts-controller"},
		"cluster config has off": {fact: mode(configv1.NetworkDiagnosticsDisabled), want: multusFamily},
		"cluster config has on":  {patches: []string{bare}, fact: mode(configv1.NetworkDiagnosticsAll), want: diagnosticPods},
	} {
		all := renderWith(t, c.fact, c.patches...).workloads()
		got := slices.DeleteFunc(all.names(), func(n string) bool { return slices.Contains(all.ofOVN().names(), n) })
		if diff := cmp.Diff(slices.Sorted(strings.FieldsSeq(c.want)), slices.Sorted(slices.Values(got))); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestOnlyTheWorkloadsThatTheNetworkCanSpareAreNonCritical(t *testing.T) {
	spare := strings.Fields(diagnosticPods + "multus-admission-controller network-metrics-daemon")
	for _, w := range renderWith(t, nil, sdn(""), "{useMultiNetworkPolicy: true, additionalNetworks: ["+dhcpNetwork+","+sharedNetwork+"]}").workloads() {
		if has(w, names.NonCriticalAnnotation) != slices.Contains(spare, w.GetName()) {
			t.Errorf("%s has annotations %v", w.GetName(), w.GetAnnotations())
		}
	}
}

func TestTheMultusWebhookWaitsForItsServer(t *testing.T) {
	for _, up := range []bool{false, true} {
		all := renderWith(t, func(f *render.Facts) {
			f.RolledOut = map[string]bool{"openshift-multus/multus-admission-controller": up}
		})
		if waits := has(all.named(t, names.MultusWebhook), names.CreateWaitAnnotation); waits == up {
			t.Errorf("server up: %t, webhook waits: %t", up, waits)
		}
	}
}

func TestMultusWaitsForTheDefaultNetworksOwnFile(t *testing.T) {
	for patch, container := range map[string]string{"": nodeContainer, sdn(""): names.SDNNode, calico: ""} {
		all := renderWith(t, nil, patch)
		var got struct{ ReadinessIndicatorFile string }
		must(t, json.Unmarshal([]byte(all.files(t, "multus-daemon-config")["daemon-config.json"]), &got))
		want := ""
		if container != "" {
			c, _ := all.container(t, container)
			want = strings.Replace(c.ReadinessProbe.Exec.Command[2], "/etc", "/host/run/multus", 1)
		}
		if got.ReadinessIndicatorFile != want {
			t.Errorf("%q: waits for %q, want %q", patch, got.ReadinessIndicatorFile, want)
		}
	}
}

func TestMultusUsesNodeCertificatesOnlyWithNodeIdentity(t *testing.T) {
	for _, on := range []bool{false, true} {
		all := renderWith(t, func(f *render.Facts) { f.NodeIdentity = on })
		got := []bool{
			strings.Contains(all.files(t, "multus-daemon-config")["daemon-config.json"], "perNodeCertificate"),
			all.template(t, names.Multus).Spec.ServiceAccountName == "multus-node-identity",
			slices.Contains(all.names(), "multus-group"),
			!slices.Contains(all.names(), "multus-non-identity-enabled"),
		}
		if slices.Contains(got, !on) {
			t.Errorf("identity %t: certificate, account, group binding, no token binding = %v", on, got)
		}
	}
}

const sdnMigration = "migration: {mtu: {network: {from: 1450, to: 1300}, machine: {to: 1500}}}"

func TestAnSDNMigrationRollsNoPodButAProxyOptionDoes(t *testing.T) {
	before := renderWith(t, nil, sdn("mtu: 1450"))
	for _, c := range []struct{ mtu, patch, file, rolls string }{
		{mtu: "1300", patch: sdnMigration, file: "mtu: 1450\nroutable-mtu: 1300\n"},
		{mtu: "1300"},
		{mtu: "1450", patch: "kubeProxyConfig: {iptablesSyncPeriod: 1m}", rolls: names.SDNNode},
	} {
		after := renderWith(t, nil, sdn("mtu: "+c.mtu), c.patch)
		rolled := slices.DeleteFunc(before.workloads().names(), func(w string) bool { return cmp.Equal(before.template(t, w), after.template(t, w)) })
		if file := after.files(t, names.SDNMigrationConfig)[names.SDNMigrationKey]; file != c.file || strings.Join(rolled, " ") != c.rolls {
			t.Errorf("%+v: file %q, rolls %v", c, file, rolled)
		}
	}
}

func TestSDNsClusterNetworkFollowsTheSpec(t *testing.T) {
	all := renderWith(t, nil, sdn("mode: multitenant, vxlanPort: 4790"))
	got := all.ofKind("ClusterNetwork").named(t, "default").Object
	text, err := json.Marshal(got)
	must(t, err)
	for _, want := range []string{
		`"pluginName":"redhat/openshift-ovs-multitenant"`, `"clusterNetworks":[{"CIDR":"10.128.0.0/14","hostSubnetLength":9}]`,
		`"network":"10.128.0.0/14"`, `"hostsubnetlength":9`, `"serviceNetwork":"172.30.0.0/16"`, `"vxlanPort":4790`, `"mtu":1450`,
	} {
		if !strings.Contains(string(text), want) {
			t.Errorf("no %s in %s", want, text)
		}
	}
	if id, found, _ := unstructured.NestedInt64(all.ofKind("NetNamespace").named(t, "openshift-dns").Object, "netid"); id != 0 || !found {
		t.Errorf("DNS is on network %d (stated: %t), want the open one", id, found)
	}
	if isolated := renderWith(t, nil, sdn("")).ofKind("NetNamespace"); len(isolated) > 0 {
		t.Errorf("mode NetworkPolicy has %v", isolated.names())
	}
}

func TestDiagnosticsRunWhereTheAdministratorSays(t *testing.T) {
	infra, tolerations := map[string]string{"infra": ""}, []corev1.Toleration{{Key: "infra", Operator: corev1.TolerationOpExists}}
	all := renderWith(t, func(f *render.Facts) {
		f.Diagnostics.SourcePlacement.NodeSelector, f.Diagnostics.TargetPlacement.Tolerations = infra, tolerations
	}, noDiagnostics)
	source, target := all.template(t, names.CheckSource).Spec, all.template(t, names.CheckTarget).Spec
	if !maps.Equal(source.NodeSelector, infra) || source.Tolerations != nil || !cmp.Equal(target.Tolerations, tolerations) || target.NodeSelector[corev1.LabelOSStable] != "linux" {
		t.Errorf("source on %v %v, targets on %v %v", source.NodeSelector, source.Tolerations, target.NodeSelector, target.Tolerations)
	}
}

func TestMultiNetworkPolicyRulesSuitTheReleasesImage(t *testing.T) {
	for release, iptables := range map[string]bool{"4.21.3": true, "4.22.0-rc.1": false, "5.0.0": false, "0.0.1-snapshot": false, "": false} {
		all := renderWith(t, func(f *render.Facts) { f.ReleaseVersion = release }, "useMultiNetworkPolicy: true")
		if rules := all.files(t, "multi-networkpolicy-custom-rules")["custom-v6-rules.txt"]; strings.Contains(rules, "-j ACCEPT") != iptables {
			t.Errorf("%s has rules %q", release, rules)
		}
	}
}
