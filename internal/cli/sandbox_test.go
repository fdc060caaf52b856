package cli

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestASandboxThatCannotBeIsAUsageErrorAndStartsNothing(t *testing.T) {
	configFile := func(network string) string {
		path := filepath.Join(t.TempDir(), "network.yaml")
		if err := os.WriteFile(path, []byte("spec:\n  defaultNetwork: "+network+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		return " --config " + path
	}
	withMode := configFile("{ovnKubernetesConfig: {ipsecConfig: {mode: Disabled}}}")
	onSDN := configFile("{type: OpenShiftSDN}")
	for flags, want := range map[string]string{
		"--release 4.10":                   "from 4.11 to 4.22",
		"--release 4.23":                   "from 4.11 to 4.22",
		"--release 4.016":                  "from 4.11 to 4.22",
		"--release=":                       "from 4.11 to 4.22",
		"--platform cloud":                 "BareMetal",
		"--pool infra":                     "such as infra=2",
		"--pool infra=-1":                  "such as infra=2",
		"--pool =1":                        `pool ""`,
		"--pool In_fra=1":                  `pool "In_fra"`,
		"--pool worker=1":                  "custom pool",
		"--pool infra=1 --pool infra=2":    "given twice",
		"--uplink br-ex":                   "such as eno1",
		"--uplink worker=":                 "must name a device",
		"--uplink gpu=eno1":                `no pool or node named "gpu"`,
		"--uplink eno1 --uplink eno2":      "given twice",
		"--switch-mtu worker-3=1500":       `no pool or node named "worker-3"`,
		"--switch-mtu jumbo":               "is not an MTU",
		"--max-mtu 70000":                  "from 68 to 65535",
		"--host-network static":            "dhcp, profile or nmstate",
		"--from=":                          "needs a folder",
		"--from a --from-context b":        "either --from or --from-context",
		"--from a --workers 9":             "cannot have --workers",
		"--from-context a --release 4.16":  "cannot have --release",
		"--from-context a --token mine":    "--token cannot go with --from-context",
		"--release 4.14 --operator native": "--operator stock-model",

		"--release 4.14" + withMode:                     "has no spec.defaultNetwork.ovnKubernetesConfig.ipsecConfig.mode",
		"--release 4.17 --operator stock-model" + onSDN: "has no OpenShiftSDN",
	} {
		dir := filepath.Join(t.TempDir(), "sandbox")
		code, stdout, stderr := withoutCluster(t, "sandbox --dir "+dir+" "+flags)
		if code != 2 || stdout != "" || !strings.Contains(stderr, want) {
			t.Errorf("%s: exit %d, stdout %q, stderr %q", flags, code, stdout, stderr)
		}
		if _, err := os.Stat(dir); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("%s: the folder was made: %v", flags, err)
		}
	}
}
