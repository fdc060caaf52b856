package render_test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/render"
)

const rhel9 = `PLATFORM_ID="platform:el9"`

func TestPluginsAreInstalledFromTheBuildForTheHost(t *testing.T) {
	all := renderWith(t, nil)
	for _, c := range []struct{ container, plain, forHost string }{
		{"routeoverride-cni", "/usr/src/route-override/bin", ""},
		{"routeoverride-cni", "/usr/src/route-override/bin", "/usr/src/route-override/rhel9/bin"},
		{"bond-cni-plugin", "/bondcni", "/bondcni/rhel9"},
	} {
		pod := newPod(t, all, c.container)
		must(t, os.Remove(pod.root+"/host/etc/os-release"))
		pod.write("/host/etc/os-release", rhel9)
		pod.fails(pod.entrypoint(), "found no plugin")
		want := "plain"
		pod.write(c.plain+"/plugin", want)
		if c.forHost != "" {
			want = "for the host"
			pod.write(c.forHost+"/plugin", want)
		}
		if got := pod.run().read("/host/opt/cni/bin/plugin"); got != want {
			t.Errorf("%+v: installed %q", c, got)
		}
	}
}

func TestWhereaboutsGetsAPrivateKubeconfigThatFollowsTheToken(t *testing.T) {
	const account, file = "/var/run/secrets/kubernetes.io/serviceaccount", "/host/etc/cni/net.d/whereabouts.d/whereabouts.kubeconfig"
	pod := newPod(t, renderWith(t, func(f *render.Facts) { f.APIServerHost = "fd00::1" }), "kube-multus-additional-cni-plugins")
	pod.write(account+"/ca.crt", strings.Repeat("authority", 20))
	pod.write(account+"/token", "first")
	pod.fake("sleep", `token=$SCRIPT_ROOT`+account+`/token; [[ $(<"$token") == second ]] || { echo second >"$token"; exit; }; `+stayUp)
	pod.runAndStop()

	kubeconfig, err := clientcmd.RESTConfigFromKubeConfig([]byte(pod.read(file)))
	must(t, err)
	info, err := os.Stat(pod.root + file)
	must(t, err)
	if kubeconfig.Host != "https://[fd00::1]:6443" || kubeconfig.BearerToken != "second" || string(kubeconfig.CAData) != pod.read(account+"/ca.crt") || info.Mode() != 0o600 {
		t.Errorf("mode %v:\n%s", info.Mode(), pod.read(file))
	}
}

func TestDHCPDaemonClearsAStaleSocket(t *testing.T) {
	pod := newPod(t, renderWith(t, nil, "additionalNetworks: ["+dhcpNetwork+"]"), "dhcp-daemon")
	pod.write("/host/run/cni/dhcp.sock", "stale")
	pod.fake("/usr/src/plugins/bin/dhcp", `[[ ! -e $SCRIPT_ROOT/host/run/cni/dhcp.sock ]]`)
	wantArgs(t, pod.run().lastCall("dhcp"), "daemon", "-hostprefix", "/host")
}

func TestSDNStartsOnlyAloneAndWithTheMigrationFileIfThereIsOne(t *testing.T) {
	pod := newPod(t, renderWith(t, nil, sdn("")), names.SDNNode)
	pod.write("/host/etc/os-release", rhel9)
	pod.write("/opt/cni/bin/rhel9/openshift-sdn", "for RHEL 9")
	pod.write("/env/"+nodeName, "OPENSHIFT_SDN_LOG_LEVEL=5")
	pod.fake("openshift-sdn-node", "")
	pod.fake("socat", "")
	pod.fails(pod.entrypoint(), "still serving")

	pod.fake("socat", "exit 1")
	const override = "--mtu-override=/config-mtu-migration/mtu.yaml"
	if args := pod.run().lastCall("openshift-sdn-node"); slices.Contains(args, override) || pod.read("/cni-bin-dir/openshift-sdn") != "for RHEL 9" {
		t.Errorf("ran with %q and installed %q", args, pod.read("/cni-bin-dir/openshift-sdn"))
	}
	pod.write("/config-mtu-migration/"+names.SDNMigrationKey, "mtu: 1450")
	wantArgs(t, pod.run().lastCall("openshift-sdn-node"), override, "--v=5", "--node-name="+nodeName)
}

func TestAMetricsSidecarWaitsForItsCertificate(t *testing.T) {
	pod := newPod(t, renderWith(t, nil, calico), "kube-rbac-proxy")
	if pod.container.ReadinessProbe != nil {
		t.Error("a sidecar that is not ready while it waits blocks the install")
	}
	argv := pod.entrypoint()
	argv[4], argv[5] = pod.root+argv[4], pod.root+argv[5]
	pod.fake("sleep", `cd '`+argv[4]+`'; [[ ! -e tls.crt ]] || echo key >tls.key; echo certificate >tls.crt`)
	pod.fake("/usr/bin/kube-rbac-proxy", "")
	cmd := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
	cmd.Env = pod.command(argv).Env
	must(t, cmd.Run())
	wantArgs(t, pod.lastCall("kube-rbac-proxy"), "--secure-listen-address=:9102", "--upstream=http://127.0.0.1:29102/")
	if waits := len(pod.calls("sleep")); waits != 2 {
		t.Errorf("waited %d times, want once for each file", waits)
	}
}
