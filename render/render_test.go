package render_test

import (
	"flag"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	udiff "github.com/aymanbagabas/go-udiff"
	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/render"
)

var update = flag.Bool("update", false, "rewrite the golden file")

func TestObjectsMatchTheGoldenFile(t *testing.T) {
	const path = "testdata/ipsec-full.yaml"
	var got strings.Builder
	for _, o := range objects(t, specWith(t, ovn("mtu: 1354, ipsecConfig: {mode: Full}")), facts(identityOn)).ofOVN() {
		if strings.HasSuffix(o.GetName(), "-scripts") { // reviewed in their own files
			for file := range (rendered{o}).files(t, o.GetName()) {
				must(t, unstructured.SetNestedField(o.Object, "...", "data", file))
			}
		}
		text, err := yaml.Marshal(withoutSchemas(o).Object)
		must(t, err)
		got.WriteString("---\n" + string(text))
	}
	if *update {
		must(t, os.WriteFile(path, []byte(got.String()), 0o644))
	}
	want, err := os.ReadFile(path)
	must(t, err)
	if diff := udiff.Unified(path, "rendered", string(want), got.String()); diff != "" {
		t.Errorf("if this change is intended, run with -update:\n%s", diff)
	}
}

// withoutSchemas copies an object, less what is reviewed in its own files and tested on an API server.
func withoutSchemas(o *unstructured.Unstructured) *unstructured.Unstructured {
	o = o.DeepCopy()
	field, _, _ := unstructured.NestedFieldNoCopy(o.Object, "spec", "versions")
	versions, _ := field.([]any)
	for _, version := range versions {
		delete(version.(map[string]any), "schema")
	}
	return o
}

func TestRenderingIsRepeatableAndLeavesItsInputAlone(t *testing.T) {
	spec := everything(t)
	first := objects(t, spec, facts(onAzure))
	for range 20 {
		if diff := cmp.Diff(first, objects(t, spec, facts(onAzure))); diff != "" {
			t.Fatal(diff)
		}
	}
	if diff := cmp.Diff(everything(t), spec); diff != "" {
		t.Error(diff)
	}
}

func TestObjectsHoldNoEmptyOrServerFields(t *testing.T) {
	noise := regexp.MustCompile(`"\w+":(null|\{\})|"(status|creationTimestamp)":`)
	meant := regexp.MustCompile(`"podSelector":\{\}|"subresources":\{"status":\{\}\}`)
	for _, o := range objects(t, everything(t), facts(onAzure)) {
		text, err := withoutSchemas(o).MarshalJSON()
		must(t, err)
		if found := noise.Find(meant.ReplaceAll(text, nil)); found != nil {
			t.Errorf("%s %s has %s", o.GetKind(), o.GetName(), found)
		}
	}
}

func TestEachObjectFollowsWhatItNeeds(t *testing.T) {
	all := objects(t, everything(t), facts(onAzure))
	for i, o := range all {
		before := all[:i]
		if ns := o.GetNamespace(); ns != "" && !has(o, names.NonCriticalAnnotation) {
			before.ofKind("Namespace").named(t, ns)
		}
		if len(rendered{o}.workloads()) == 0 {
			continue
		}
		pod := all.template(t, o.GetName()).Spec
		before.ofKind("ServiceAccount").named(t, pod.ServiceAccountName)
		for _, v := range pod.Volumes {
			if v.ConfigMap != nil && v.ConfigMap.Optional == nil {
				before.ofKind("ConfigMap").named(t, v.ConfigMap.Name)
			}
		}
	}
}

func TestAnotherNetworkTypeHasNoOVN(t *testing.T) {
	// The leftover OVN block must not bring IPsec with it.
	spec := specWith(t, ovn("ipsecConfig: {mode: Full}"), "defaultNetwork: {type: Calico}")
	if got := objects(t, spec, facts()).ofOVN().names(); len(got) > 0 {
		t.Errorf("rendered %v", got)
	}
}

func TestInputThatCannotRunIsRefused(t *testing.T) {
	for want, c := range map[string]struct {
		patch string
		fact  func(*render.Facts)
	}{
		"not defaulted":            {patch: ovn("mtu: null")},
		"NoOverlay":                {patch: ovn("transport: NoOverlay")},
		"service-cidrs":            {patch: `serviceNetwork: ["172.30.0.0/16\r"]`},
		"API server":               {fact: func(f *render.Facts) { f.APIServerHost = "" }},
		"image":                    {fact: func(f *render.Facts) { f.Images = render.Images{} }},
		names.MasqueradeAnnotation: {fact: func(f *render.Facts) { f.MasqueradeCIDRs = new("169.254.0.0") }},
	} {
		got, err := render.Objects(specWith(t, c.patch), facts(c.fact))
		if got != nil || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %d objects and error %v, want an error naming %q", len(got), err, want)
		}
	}
}

func TestImagesComeFromTheEnvironmentOrThePublicRegistry(t *testing.T) {
	for value, want := range map[string]string{"": "quay.io/openshift/origin-ovn-kubernetes:latest", "mine:1": "mine:1"} {
		env := map[string]string{"OVN_IMAGE": value}
		if got := render.ImagesFrom(func(name string) string { return env[name] }).OVN; got != want {
			t.Errorf("OVN_IMAGE=%q gives %q, want %q", value, got, want)
		}
	}
}

func TestAChangeRollsExactlyThePodsThatReadIt(t *testing.T) {
	const controlPlane, node, ipsec = names.OVNControlPlane, names.OVNNode, names.IPsecHost
	both, nodes, all := []string{controlPlane, node}, []string{node}, []string{controlPlane, node, ipsec}
	hybrid := func(prefix string) string {
		return ovn("hybridOverlayConfig: {hybridClusterNetwork: [{cidr: 10.132.0.0/14, hostPrefix: " + prefix + "}]}")
	}
	for name, c := range map[string]struct {
		from, to string
		fact     func(*render.Facts)
		rolls    []string
	}{
		"MTU":              {to: ovn("mtu: 1300")},
		"migration starts": {to: migration("1400", "1354")},
		"migration ends":   {from: migration("1300", "1400")},
		"version alone":    {fact: func(f *render.Facts) { f.ReleaseVersion = "4.23.0" }},
		"second pass":      {fact: func(f *render.Facts) { f.MasqueradeCIDRs = new("169.254.0.0/17,fd69::/112") }},
		"host support":     {from: ovn("ipsecConfig: {mode: Disabled}"), to: ovn("ipsecConfig: {mode: External}")},
		"encryption on":    {from: ovn("ipsecConfig: {mode: External}"), rolls: nodes},
		"encapsulation":    {to: ovn("ipsecConfig: {full: {encapsulation: Always}}"), rolls: nodes},
		"audit rate":       {to: ovn("policyAuditConfig: {rateLimit: 1}"), rolls: nodes},
		"audit size":       {to: ovn("policyAuditConfig: {maxFileSize: 1}"), rolls: nodes},
		"audit files":      {to: ovn("policyAuditConfig: {maxLogFiles: 1}"), rolls: nodes},
		"audit target":     {to: ovn("policyAuditConfig: {destination: libc}"), rolls: nodes},
		"audit facility":   {to: ovn("policyAuditConfig: {syslogFacility: local1}"), rolls: nodes},
		"forwarding":       {to: ovn("gatewayConfig: {ipForwarding: Global}"), rolls: nodes},
		"flow export":      {to: `exportNetworkFlows: {sFlow: {collectors: ["192.0.2.1:1"]}}`, rolls: nodes},
		"no Multus":        {to: "disableMultiNetwork: true", rolls: []string{node, ipsec}},
		"Geneve port":      {to: ovn("genevePort: 6082"), rolls: both},
		"gateway mode":     {to: ovn("gatewayConfig: {routingViaHost: true}"), rolls: both},
		"join subnet":      {to: ovn("v4InternalSubnet: 100.65.0.0/16"), rolls: both},
		"transit subnet":   {to: ovn("ipv4: {internalTransitSwitchSubnet: 100.89.0.0/16}"), rolls: both},
		"masquerade":       {to: ovn("gatewayConfig: {ipv4: {internalMasqueradeSubnet: 169.254.0.0/18}}"), rolls: both},
		"egress timeout":   {to: ovn("egressIPConfig: {reachabilityTotalTimeoutSeconds: 0}"), rolls: both},
		"routes":           {to: ovn("routeAdvertisements: Enabled"), rolls: both},
		"hybrid on":        {to: hybrid("23"), rolls: both},
		"hybrid prefix":    {from: hybrid("23"), to: hybrid("24"), rolls: both},
		"network policy":   {to: "useMultiNetworkPolicy: true", rolls: both},
		"dual stack":       {to: dualStack, rolls: both},
		"host prefix":      {to: "clusterNetwork: [{cidr: 10.128.0.0/14, hostPrefix: 24}]", rolls: both},
		"service network":  {to: "serviceNetwork: [172.31.0.0/16]", rolls: both},
		"platform":         {fact: func(f *render.Facts) { f.Platform = "AWS" }, rolls: both},
		"election timing":  {fact: singleNode, rolls: []string{controlPlane}},
		"node identity":    {fact: identityOn, rolls: []string{node, ipsec}},
		"UDP aggregation":  {fact: sideConfig("udp-aggregation-config", map[string]string{"disable-udp-aggregation": "true"}), rolls: nodes},
		"API address":      {fact: func(f *render.Facts) { f.APIServerPort = "443" }, rolls: all},
		"image":            {fact: func(f *render.Facts) { f.Images.OVN = "new" }, rolls: all},
	} {
		t.Run(name, func(t *testing.T) {
			full := ovn("ipsecConfig: {mode: Full}")
			before, after := objects(t, specWith(t, full, c.from), facts()), objects(t, specWith(t, full, c.to), facts(c.fact))
			var rolled []string
			for _, w := range before.ofOVN().workloads().names() {
				if !cmp.Equal(before.template(t, w), after.template(t, w)) {
					rolled = append(rolled, w)
				}
			}
			if !slices.Equal(rolled, c.rolls) {
				t.Errorf("rolls %v, want %v", rolled, c.rolls)
			}
		})
	}
}

func TestMasqueradeDefaultsAreThoseOfTheInstall(t *testing.T) {
	for name, c := range map[string]struct {
		recorded          *string
		patch             string
		annotation, flags string
	}{
		"new cluster":   {annotation: "169.254.0.0/17,fd69::/112", flags: "169.254.0.0/17 fd69::/112"},
		"older cluster": {recorded: new("")},
		"recorded":      {recorded: new("fd69::/113"), annotation: "fd69::/113", flags: "fd69::/113"},
		"overridden": {
			patch:      ovn("gatewayConfig: {ipv4: {internalMasqueradeSubnet: 169.254.0.0/18}}"),
			annotation: "169.254.0.0/17,fd69::/112", flags: "169.254.0.0/18 fd69::/112",
		},
	} {
		all := objects(t, specWith(t, c.patch), facts(func(f *render.Facts) { f.MasqueradeCIDRs = c.recorded }))
		if got := all.named(t, names.OVNNode).GetAnnotations()[names.MasqueradeAnnotation]; got != c.annotation {
			t.Errorf("%s: annotation %q, want %q", name, got, c.annotation)
		}
		container, _ := all.container(t, "ovnkube-controller")
		var subnets []string
		for _, arg := range container.Args {
			if _, subnet, ok := strings.Cut(arg, "-masquerade-subnet="); ok {
				subnets = append(subnets, subnet)
			}
		}
		if got := strings.Join(subnets, " "); got != c.flags {
			t.Errorf("%s: subnets %q, want %q", name, got, c.flags)
		}
	}
}

func TestControlPlaneHasAtMostTwoReplicas(t *testing.T) {
	for nodes, want := range map[int]int64{0: 1, 1: 1, 2: 2, 5: 2} {
		all := objects(t, specWith(t), facts(func(f *render.Facts) { f.ControlPlaneReplicas = nodes }))
		got, _, err := unstructured.NestedInt64(all.named(t, names.OVNControlPlane).Object, "spec", "replicas")
		must(t, err)
		if got != want {
			t.Errorf("%d nodes give %d replicas, want %d", nodes, got, want)
		}
	}
}

func TestIPsecModesAddHostSupportAndThenEncryption(t *testing.T) {
	ours := []string{names.IPsecMasterMachineConfig, names.IPsecWorkerMachineConfig}
	for _, c := range []struct {
		config            string
		users, encryption bool
		machineConfigs    []string
	}{
		{config: "null"},
		{config: "{mode: Disabled}"},
		{config: "{mode: External}", machineConfigs: ours},
		{config: "{mode: Full}", machineConfigs: ours, encryption: true},
		{config: "{}", machineConfigs: ours, encryption: true},
		{config: "{mode: External}", users: true},
		{config: "{mode: Full}", users: true, encryption: true},
	} {
		all := objects(t, specWith(t, ovn("ipsecConfig: "+c.config)), facts(func(f *render.Facts) { f.UserIPsecMachineConfigs = c.users }))
		if got := all.ofKind("MachineConfig").names(); !slices.Equal(got, c.machineConfigs) {
			t.Errorf("%+v: MachineConfigs %v", c, got)
		}
		daemon := slices.Contains(all.workloads().names(), names.IPsecHost)
		_, annotated := all.named(t, names.OVNNode).GetAnnotations()[names.IPsecEnabledAnnotation]
		if daemon != c.encryption || annotated != c.encryption {
			t.Errorf("%+v: daemon %t, annotation %t", c, daemon, annotated)
		}
	}
}

func TestMachineConfigsNeverVary(t *testing.T) {
	external := objects(t, specWith(t, ovn("ipsecConfig: {mode: External}")), facts())
	full := objects(t, everything(t), facts(onAzure, singleNode, func(f *render.Facts) { f.ReleaseVersion, f.Images.OVN = "5.0.0", "new" }))
	if diff := cmp.Diff(external.ofKind("MachineConfig"), full.ofKind("MachineConfig")); diff != "" {
		t.Error(diff)
	}
}
