package render_test

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cnoctl/cnoctl/render"
)

func TestScriptsPassShellcheck(t *testing.T) {
	scripts, err := filepath.Glob("internal/*/scripts/*.sh")
	must(t, err)
	if len(scripts) == 0 {
		t.Fatal("found no scripts")
	}
	args := append([]string{"--external-sources", "--source-path=SCRIPTDIR", "internal/operand/common.sh", "internal/operand/metrics.sh", "testdata/attach.sh"}, scripts...)
	if out, err := exec.CommandContext(t.Context(), "shellcheck", args...).CombinedOutput(); err != nil {
		t.Fatalf("shellcheck, which must be installed: %v\n%s", err, out)
	}
}

func TestOlderImagesGetTheirOwnFlags(t *testing.T) {
	all := objects(t, everything(t), facts())
	old := newPod(t, all, nodeContainer)
	old.fakeOVNKube("--zone value")
	wantArgs(t, old.run().lastCall("ovnkube"), "--zone="+nodeName, "--cluster-manager-v4-transit-switch-subnet=100.89.0.0/16")
	if newPod(t, all, nodeContainer).run().called("ovnkube", "--zone") {
		t.Error("--zone was given to an image that lacks it")
	}
	broken := newPod(t, all, nodeContainer)
	broken.fake("ovnkube", "exit 1")
	broken.fails(broken.entrypoint(), "--help failed")
}

func TestNodeScriptPreparesTheHost(t *testing.T) {
	for mode, value := range map[string]string{"Restricted": "0", "Global": "1"} {
		spec := specWith(t, ovn("genevePort: 6082, hybridOverlayConfig: {hybridOverlayVXLANPort: 9898}, gatewayConfig: {ipForwarding: "+mode+"}"))
		pod := newPod(t, objects(t, spec, facts()), nodeContainer)
		pod.fake("chroot", `echo 'PLATFORM_ID="platform:el8"'`)
		pod.write("/usr/libexec/cni/rhel8/ovn-k8s-cni-overlay", "for RHEL 8")
		pod.run()

		wantArgs(t, pod.lastCall("ovnkube"), "--init-node="+nodeName, "--init-ovnkube-controller="+nodeName)
		wantArgs(t, pod.lastCall("sysctl"), "net.ipv4.ip_forward="+value, "net.ipv6.conf.all.forwarding="+value)
		wantArgs(t, strings.Split(pod.read("/nft-input"), "\n"),
			"add rule inet ovn_notrack prerouting udp dport 6082 notrack", "add rule inet ovn_notrack output udp dport 9898 notrack")
		if pod.called("ovnkube", "--disable-forwarding") != (mode == "Restricted") {
			t.Errorf("%s: ran with %q", mode, pod.lastCall("ovnkube"))
		}
		if got := pod.read("/cni-bin-dir/ovn-k8s-cni-overlay"); got != "for RHEL 8" {
			t.Errorf("installed %q", got)
		}
	}
}

func TestEachContainerReadsItsOwnOverrides(t *testing.T) {
	all := objects(t, specWith(t), facts())
	for _, c := range []struct{ container, program, want string }{
		{nodeContainer, "ovnkube", "--loglevel=5 --encap-ip=192.0.2.9"},
		{managerContainer, "ovnkube", "--loglevel=2"},
		{"ovn-controller", "ovn-controller", "-vconsole:dbg"},
		{"northd", "ovn-northd", "-vconsole:warn"},
		{"nbdb", "ovn-ctl", "--ovn-nb-log=-vconsole:dbg"},
		{"sbdb", "ovn-ctl", "--ovn-sb-log=-vconsole:warn"},
	} {
		pod := newPod(t, all, c.container)
		pod.write("/env/"+nodeName, "OVN_KUBE_LOG_LEVEL=5\nOVN_LOG_LEVEL=dbg\nOVN_ENCAP_IP=192.0.2.9$UNSET\n")
		pod.write("/env/_master", "OVN_KUBE_LOG_LEVEL=2\nOVN_LOG_LEVEL=warn\n")
		if !pod.run().called(c.program, c.want) {
			t.Errorf("%s: no %q in %q", c.container, c.want, pod.calls(c.program))
		}
	}
}

func TestNorthboundSettingsAreStatedWhetherOnOrOff(t *testing.T) {
	onIBM := func(f *render.Facts) { f.Platform = "IBMCloud" }
	for _, c := range []struct {
		config, want string
		fact         func(*render.Facts)
	}{
		{config: "ipsecConfig: {mode: External}", fact: onIBM, want: "ipsec=false options:ipsec_encapsulation=false"},
		{config: "ipsecConfig: {mode: Full}", want: "ipsec=true options:ipsec_encapsulation=false"},
		{config: "ipsecConfig: {mode: Full}", fact: onIBM, want: "ipsec=true options:ipsec_encapsulation=true"},
		{config: "ipsecConfig: {mode: Full, full: {encapsulation: Always}}", want: "ipsec=true options:ipsec_encapsulation=true"},
		{config: "routeAdvertisements: Enabled", want: "remove nb_global . options use_ct_inv_match"},
		{config: "routeAdvertisements: Enabled, gatewayConfig: {routingViaHost: true}", want: "options:use_ct_inv_match=false"},
		{want: "name=" + nodeName + " options:name=" + nodeName},
	} {
		pod := newPod(t, objects(t, specWith(t, ovn(c.config)), facts(c.fact)), "nbdb")
		if !pod.succeeds(pod.container.Lifecycle.PostStart.Exec.Command).called("ovn-nbctl", c.want) {
			t.Errorf("%s: no %q in %q", c.config, c.want, pod.calls("ovn-nbctl"))
		}
	}
}

func TestKnownTunnelsMoveToTheGenevePort(t *testing.T) {
	for port, want := range map[string]string{
		"6082": "-- set encap first options:dst_port=6082 -- set encap second options:dst_port=6082",
		"6081": "-- remove encap first options dst_port -- remove encap second options dst_port",
	} {
		pod := newPod(t, objects(t, specWith(t, ovn("genevePort: "+port)), facts()), "sbdb")
		pod.fake("ovn-sbctl", `[[ $* != *" find "* ]] || printf 'first\n\nsecond\n'`)
		if !pod.succeeds(pod.container.Lifecycle.PostStart.Exec.Command).called("ovn-sbctl", want) {
			t.Errorf("port %s: no %q in %q", port, want, pod.calls("ovn-sbctl"))
		}
	}
}

func TestADatabaseThatDoesNotAnswerFailsItsHookAndProbe(t *testing.T) {
	pod := newPod(t, objects(t, specWith(t), facts()), "sbdb")
	pod.fake("ovn-sbctl", "exit 1")
	pod.fails(pod.container.Lifecycle.PostStart.Exec.Command, "did not accept")
	if got := len(pod.calls("ovn-sbctl")); got != 60 {
		t.Errorf("tried %d times, want 60", got)
	}
	pod.fails(pod.container.ReadinessProbe.Exec.Command, "")
	pod.fake("ovn-appctl", "echo state: active")
	pod.succeeds(pod.container.ReadinessProbe.Exec.Command)
}

func TestDaemonsAreStoppedCleanly(t *testing.T) {
	all := objects(t, specWith(t), facts())
	for container, want := range map[string]string{"nbdb": "stop_nb_ovsdb", "sbdb": "stop_sb_ovsdb", "northd": "stop_northd"} {
		pod := newPod(t, all, container)
		pod.fake("ovn-northd", stayUp)
		pod.fake("/usr/share/ovn/scripts/ovn-ctl", `[[ $1 != stop_* ]] || exit 0; `+stayUp)
		pod.runAndStop()
		wantArgs(t, pod.lastCall("ovn-ctl"), want)
	}
}

func TestAuditLogIsRotatedOnlyPastItsLimit(t *testing.T) {
	const stem = "/var/log/ovn/acl-audit-log"
	all := objects(t, specWith(t, ovn("policyAuditConfig: {maxFileSize: 1, maxLogFiles: 2}")), facts())
	for size, rotates := range map[int]bool{1_000_000: false, 1_000_001: true} {
		pod := newPod(t, all, "ovn-acl-logging")
		pod.write("/var/run/ovn/ovn-controller.pid", "42\n")
		pod.write(stem+".log", strings.Repeat("x", size))
		pod.write(stem+".2001.log", "oldest")
		pod.write(stem+".2002.log", "older")
		pod.fake("sleep", stayUp)
		pod.runAndStop()

		got := []bool{pod.read(stem+".log") == "", pod.read(stem+".2001.log") == "", pod.called("ovs-appctl", "ovn-controller.42.ctl vlog/reopen")}
		if slices.Contains(got, !rotates) || pod.read(stem+".2002.log") == "" {
			t.Errorf("%d bytes: renamed, oldest deleted, reopened = %v, want all %t and the older file kept", size, got, rotates)
		}
	}
}

func TestAzureNodesDropICMPFromEachOther(t *testing.T) {
	pod := newPod(t, objects(t, specWith(t), facts(onAzure)), "drop-icmp")
	pod.fake("kubectl", `printf '192.0.2.1\n\nfd00::1\n'`)
	pod.fake("sleep", stayUp)
	pod.runAndStop()
	if calls := pod.calls("nft"); len(calls) != 2 || !pod.called("nft", "nodes { 192.0.2.1 }") {
		t.Errorf("nft ran as %q", calls)
	}
}
