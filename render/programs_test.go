package render_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"sigs.k8s.io/yaml"

	"github.com/cnoctl/cnoctl/internal/names"
)

// With --write-config-to, kube-proxy loads and validates its file, writes it
// out with defaults, and exits before it looks at the host or the cluster.
func kubeProxyLoads(t *testing.T, file string) (loaded []byte, log string, err error) {
	t.Helper()
	in, out := filepath.Join(t.TempDir(), "in.yaml"), filepath.Join(t.TempDir(), "out.yaml")
	must(t, os.WriteFile(in, []byte(file), 0o600))
	output, err := exec.CommandContext(t.Context(), "kube-proxy", "--config", in, "--write-config-to", out).CombinedOutput()
	if err == nil {
		loaded, err = os.ReadFile(out)
	}
	return loaded, string(output), err
}

func TestTheRealKubeProxyLoadsItsConfig(t *testing.T) {
	for _, c := range renderedCases(t) {
		if c.KubeProxy == nil {
			continue
		}
		t.Run(c.Name, func(t *testing.T) {
			file := objects(t, c.Spec, facts()).files(t, names.KubeProxyConfig)[names.KubeProxyConfigKey]
			loaded, log, err := kubeProxyLoads(t, file)
			if err != nil || strings.Contains(log, "lenient") {
				t.Fatalf("kube-proxy, which make test installs: %v\n%s\n%s", err, log, file)
			}
			ours, err := yaml.YAMLToJSON([]byte(file))
			must(t, err)
			// Only the userspace proxy, which is gone, read this field.
			ours, err = jsonpatch.MergePatch(ours, []byte(`{"portRange": null}`))
			must(t, err)
			theirs, err := yaml.YAMLToJSON(loaded)
			must(t, err)
			merged, err := jsonpatch.MergePatch(theirs, ours)
			must(t, err)
			if lost, _ := jsonpatch.CreateMergePatch(theirs, merged); string(lost) != "{}" {
				t.Errorf("kube-proxy did not keep %s", lost)
			}
			if _, _, err := kubeProxyLoads(t, file+"\noomScoreAdj: 5000\n"); err == nil {
				t.Error("kube-proxy accepts an invalid file too, so this test shows nothing")
			}
		})
	}
}

func TestTheRealMacvlanAndStaticPluginsAttachAPod(t *testing.T) {
	plugins := cmp.Or(os.Getenv("CNI_PATH"), filepath.Join(os.Getenv("KUBEBUILDER_ASSETS"), "../lib/cni"))
	if _, err := os.Stat(plugins); err != nil {
		plugins = "/usr/lib/cni" // Debian's
	}
	for name, c := range map[string]struct{ macvlan, static, runtime, want string }{
		"default route's link": {static: "addresses: [{address: 192.0.2.10/24}]", want: `"192.0.2.10/24"`},
		"every option": {
			macvlan: "master: ens4, mode: VEPA, mtu: 1400,",
			static: `addresses: [{address: 192.0.2.10/24, gateway: 192.0.2.1}], routes: [{destination: 198.51.100.7/24, gateway: 192.0.2.2}],
  dns: {nameservers: [192.0.2.53], domain: "it's.test", search: [a.test]}`,
			want: `"192.0.2.1" "198.51.100.0/24" "192.0.2.2" "192.0.2.53" "it's.test" "a.test"`,
		},
		"IPv6":              {macvlan: "mode: Private,", static: `addresses: [{address: "2001:db8::10/64", gateway: "2001:DB8::1"}]`, want: `"2001:db8::10/64" "2001:db8::1"`},
		"the pod's address": {macvlan: "mode: Passthru,", runtime: "192.0.2.99/24", want: `"192.0.2.99/24"`},
	} {
		t.Run(name, func(t *testing.T) {
			all := renderWith(t, nil, "additionalNetworks: [{type: SimpleMacvlan, name: net, simpleMacvlanConfig: {"+
				c.macvlan+" ipamConfig: {type: Static, staticIPAMConfig: {"+c.static+"}}}}]")
			var config map[string]any
			must(t, json.Unmarshal([]byte(cniConfig(t, all.ofKind(attachmentKind)[0])), &config))
			// Multus adds the name, and passes on the addresses that a pod asks for.
			config["name"] = "net"
			if c.runtime != "" {
				config["runtimeConfig"] = map[string]any{"ips": []string{c.runtime}}
			}
			input, err := json.Marshal(config)
			must(t, err)
			// macvlan leaves the DNS settings out of its answer, so static is asked too.
			result := runPlugin(t, plugins, input, "bash", "testdata/attach.sh", "ens4") + runPlugin(t, plugins, input, plugins+"/static")
			for want := range strings.FieldsSeq(c.want) {
				if !strings.Contains(result, want) {
					t.Errorf("no %s in %s", want, result)
				}
			}
		})
	}
}

func runPlugin(t *testing.T, plugins string, input []byte, command ...string) string {
	t.Helper()
	var log strings.Builder
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "CNI_PATH=" + plugins, "CNI_COMMAND=ADD", "CNI_CONTAINERID=test", "CNI_IFNAME=net1", "CNI_NETNS=/nonexistent"}
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &log
	result, err := cmd.Output()
	if err != nil {
		t.Fatalf("the plugins in CNI_PATH, which make test installs: %v\n%s%s", err, result, &log)
	}
	return string(result)
}
