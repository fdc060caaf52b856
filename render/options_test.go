package render_test

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"gopkg.in/gcfg.v1"

	"github.com/cnoctl/cnoctl/render"
)

const nodeContainer, managerContainer = "ovnkube-controller", "ovnkube-cluster-manager"

func ovnkubeArgs(t *testing.T, all rendered, container string) []string {
	t.Helper()
	return newPod(t, all, container).run().lastCall("ovnkube")
}

func TestEachSettingReachesTheConfigFile(t *testing.T) {
	for patch, lines := range map[string][]string{
		"":                        {`mtu="1400"`, `encap-port="6081"`, "mode=shared", `apiserver="https://api-int.example.test:6443"`},
		migration("1400", "1354"): {`mtu="1400"`, `routable-mtu="1354"`},
		migration("1400", "8900"): {`mtu="8900"`, `routable-mtu="1400"`},
		dualStack:                 {`cluster-subnets="10.128.0.0/14/23,fd01::/48/64"`, `service-cidrs="172.30.0.0/16,fd02::/112"`},

		"migration: {mtu: {machine: {to: 9000}}}":    {`mtu="1400"`},
		ovn("gatewayConfig: {routingViaHost: true}"): {"mode=local"},
		ovn("hybridOverlayConfig: {}"):               {"[hybridoverlay]", "enabled=true", `no-hostsubnet-nodes="kubernetes.io/os=windows"`},
		ovn("hybridOverlayConfig: {hybridClusterNetwork: [{cidr: 10.132.0.0/14, hostPrefix: 23}], hybridOverlayVXLANPort: 9898}"): {
			`cluster-subnets="10.132.0.0/14/23"`, `hybrid-overlay-vxlan-port="9898"`,
		},
	} {
		conf := objects(t, specWith(t, patch), facts()).conf(t)
		wantArgs(t, strings.Split(conf, "\n"), lines...)
		if strings.Contains(conf, "routable-mtu") != strings.Contains(patch, "from:") {
			t.Errorf("%s: routable-mtu belongs to a pod MTU migration only:\n%s", patch, conf)
		}
	}
	conf := objects(t, specWith(t), facts(func(f *render.Facts) { f.APIServerHost = "fd00::1" })).conf(t)
	if !hasLine(conf, `apiserver="https://[fd00::1]:6443"`) {
		t.Errorf("the IPv6 API address is not in brackets:\n%s", conf)
	}
}

func TestEachSettingReachesItsFlag(t *testing.T) {
	base := objects(t, specWith(t), facts())
	defaults := map[string][]string{nodeContainer: ovnkubeArgs(t, base, nodeContainer), managerContainer: ovnkubeArgs(t, base, managerContainer)}
	for _, c := range []struct{ patch, both, node string }{
		{patch: ovn("gatewayConfig: {routingViaHost: true}"), both: "--gateway-mode=local"},
		{patch: ovn(`v4InternalSubnet: 100.65.0.0/16, v6InternalSubnet: "fd99::/64"`), both: "--gateway-v4-join-subnet=100.65.0.0/16 --gateway-v6-join-subnet=fd99::/64"},
		{patch: ovn(`ipv4: {internalJoinSubnet: 100.66.0.0/16}, ipv6: {internalJoinSubnet: "fd9a::/64"}`), both: "--gateway-v4-join-subnet=100.66.0.0/16 --gateway-v6-join-subnet=fd9a::/64"},
		{patch: ovn("ipv4: {internalTransitSwitchSubnet: 100.89.0.0/16}"), both: "--cluster-manager-v4-transit-subnet=100.89.0.0/16"},
		{patch: ovn(`ipv6: {internalTransitSwitchSubnet: "fd96::/64"}`), both: "--cluster-manager-v6-transit-subnet=fd96::/64"},
		{patch: ovn(`gatewayConfig: {ipv6: {internalMasqueradeSubnet: "fd70::/112"}}`), both: "--gateway-v6-masquerade-subnet=fd70::/112"},
		{patch: ovn("egressIPConfig: {reachabilityTotalTimeoutSeconds: 0}"), both: "--egressip-reachability-total-timeout=0"},
		{patch: ovn("routeAdvertisements: Enabled"), both: "--enable-route-advertisements"},
		{patch: "useMultiNetworkPolicy: true", both: "--enable-multi-networkpolicy"},
		{patch: ovn("policyAuditConfig: {rateLimit: 7}"), node: "--acl-logging-rate-limit=7"},
		{
			patch: `exportNetworkFlows: {netFlow: {collectors: ["192.0.2.1:1", "192.0.2.2:2"]}, sFlow: {collectors: ["192.0.2.3:3"]}, ipfix: {collectors: ["192.0.2.4:4"]}}`,
			node:  "--netflow-targets=192.0.2.1:1,192.0.2.2:2 --sflow-targets=192.0.2.3:3 --ipfix-targets=192.0.2.4:4",
		},
	} {
		all := objects(t, specWith(t, c.patch), facts())
		for container, want := range map[string]string{nodeContainer: c.both + c.node, managerContainer: c.both} {
			added := slices.DeleteFunc(ovnkubeArgs(t, all, container), func(arg string) bool { return slices.Contains(defaults[container], arg) })
			if got := strings.Join(added, " "); got != want {
				t.Errorf("%s gives %s %q, want %q", c.patch, container, got, want)
			}
		}
	}
}

// options maps names to types, as read from ovnkube's source.
type options struct {
	Sections map[string]map[string]string
	Flags    map[string]string
}

func TestOVNKubeKnowsEveryFlagAndKey(t *testing.T) {
	var known struct {
		options
		OlderRelease struct{ RemovedSince, AddedSince options }
	}
	text, err := os.ReadFile("testdata/ovnkube-options.json")
	must(t, err)
	must(t, json.Unmarshal(text, &known))
	all := objects(t, everything(t), facts(singleNode, identityOn, func(f *render.Facts) {
		f.Overrides = map[string]map[string]string{
			"ovs-flows-config":                {"nodePort": "1", "sampling": "1", "cacheMaxFlows": "1", "cacheActiveTimeout": "1s"},
			"ovn-kubernetes-config-overrides": {"advertised-udn-isolation-mode": "loose", "openflow-probe": "1", "allow-icmp-network-policy": "1"},
		}
	}))

	// An unknown flag is fatal, so each must be in the older release too.
	for _, container := range []string{nodeContainer, managerContainer} {
		pod := newPod(t, all, container)
		pod.fake("ip", "")
		pod.write("/env/"+nodeName, "OVN_ENCAP_IP=192.0.2.9")
		for _, arg := range pod.run().lastCall("ovnkube") {
			name, value, hasValue := strings.Cut(strings.TrimPrefix(arg, "--"), "=")
			if !hasValue {
				value = "true"
			}
			if !fits(known.Flags[name], value) || known.OlderRelease.AddedSince.Flags[name] != "" {
				t.Errorf("%s: some release refuses %s", container, arg)
			}
		}
	}

	keys := map[string]string{}
	for line := range strings.FieldsSeq(all.conf(t)) {
		key, value, isSetting := strings.Cut(line, "=")
		if !isSetting {
			section := strings.Trim(line, "[]")
			keys = map[string]string{}
			maps.Copy(keys, known.Sections[section])
			maps.Copy(keys, known.OlderRelease.RemovedSince.Sections[section])
		} else if !fits(keys[key], strings.Trim(value, `"`)) {
			t.Errorf("no release takes %s", line)
		}
	}
}

func fits(kind, value string) bool {
	switch kind {
	case "bool":
		return value == "true" || value == "false"
	case "duration":
		_, err := time.ParseDuration(value)
		return err == nil
	case "int", "uint":
		_, err := strconv.ParseUint(value, 10, 32)
		return err == nil
	}
	return kind == "string"
}

func TestUsersTextStaysText(t *testing.T) {
	for _, text := range []string{
		`$(K8S_NODE) $$ $$(POD_NAME) ${PATH} $`,
		"$(echo >ran) `echo >ran`'; echo >ran; '\"; echo >ran; \"",
		"a\"\n[default]\nmtu=1 ; #\t\\n \\",
		" * --loglevel=9 {{.X}} é\u00a0\x1b ",
	} {
		spec := specWith(t)
		spec.ServiceNetwork = []string{text}
		spec.ExportNetworkFlows = &operv1.ExportNetworkFlows{SFlow: &operv1.SFlowConfig{Collectors: []operv1.IPPort{operv1.IPPort(text)}}}
		config := spec.DefaultNetwork.OVNKubernetesConfig
		config.PolicyAuditConfig = &operv1.PolicyAuditConfig{Destination: text, SyslogFacility: text}
		config.IPv4 = &operv1.IPv4OVNKubernetesConfig{InternalJoinSubnet: text, InternalTransitSwitchSubnet: text}
		all := objects(t, spec, facts(func(f *render.Facts) { f.Platform = configv1.PlatformType(text) }))

		node, controller := newPod(t, all, nodeContainer).run(), newPod(t, all, "ovn-controller").run()
		wantArgs(t, node.lastCall("ovnkube"), "--sflow-targets="+text, "--gateway-v4-join-subnet="+text, "--cluster-manager-v4-transit-subnet="+text)
		wantArgs(t, controller.lastCall("ovn-controller"), "--syslog-method="+text, "-vFACILITY:"+text)
		if node.read("/ran")+controller.read("/ran") != "" {
			t.Errorf("%q ran as shell", text)
		}

		var parsed struct {
			Default    struct{ MTU int }
			Kubernetes struct {
				Services string `gcfg:"service-cidrs"`
				Platform string `gcfg:"platform-type"`
			}
		}
		must(t, gcfg.FatalOnly(gcfg.ReadStringInto(&parsed, all.conf(t))))
		if parsed.Default.MTU != 1400 || parsed.Kubernetes.Services != text || parsed.Kubernetes.Platform != text {
			t.Errorf("gcfg reads %q as %+v", text, parsed)
		}
	}
}
