package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cnoctl/cnoctl/internal/cli/command"
	"github.com/cnoctl/cnoctl/internal/cli/offline"
	"github.com/cnoctl/cnoctl/internal/config"
)

const (
	installed = "clusterNetwork: [{cidr: 10.128.0.0/14, hostPrefix: 23}]\nserviceNetwork: [172.30.0.0/16]\n" +
		"defaultNetwork: {type: OVNKubernetes, ovnKubernetesConfig: {mtu: 1400}}\n"
	done, refused = command.ExitDone, command.ExitRefused
)

func savedFolder(t *testing.T, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	for name, text := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func expectOffline(t *testing.T, line string, want int, says string) {
	t.Helper()
	if code, stdout, stderr := withoutCluster(t, line); code != want || !strings.Contains(stdout+stderr, says) {
		t.Errorf("%s: exit status %d, want %d and %q in:\n%.2000s", line, code, want, says, stderr+stdout)
	}
}

func inOVN(t *testing.T, settings string) string {
	t.Helper()
	return saved(t, "defaultNetwork: {ovnKubernetesConfig: {"+settings+"}}")
}

func TestEveryFileAndFolderCountsInEveryCommand(t *testing.T) {
	bad, good := saved(t, "spec: [unclosed"), saved(t, installed)
	folder := savedFolder(t, map[string]string{"a.yaml": installed, "deep/b.YML": "spec: [unclosed"})
	for _, name := range []string{"validate", "render", "plan", "apply", "check plugin"} {
		expectOffline(t, name+" -f "+bad+" -f "+good, refused, bad+":")
		expectOffline(t, name+" -f "+good+" -f "+bad, refused, bad+":")
		expectOffline(t, name+" -f "+folder+" -f "+good, refused, "b.YML:")
	}
	if code, stderr := renderer(t, "--config", bad, "--config", good); code != refused {
		t.Errorf("the renderer: exit status %d, %.200s", code, stderr)
	}
	expectOffline(t, "validate -f "+good+" --applied "+bad+" --applied "+good, done, "ok")
	expectOffline(t, "validate -f "+good+" --applied "+good+" --applied "+bad, command.ExitFailure, "--applied:")
	expectOffline(t, "validate -f "+good+" -f "+t.TempDir(), command.ExitFailure, "has no file named")
}

func TestAFolderIsOneConfigurationAndEachFileCountsOnce(t *testing.T) {
	folder := savedFolder(t, map[string]string{
		"base.yaml": installed, "README.md": "a: b: c", ".git/config.yaml": "a: b: c",
		"flows.json": `[{"op": "add", "path": "/spec/exportNetworkFlows/sFlow/collectors/-", "value": "192.0.2.1:6343"}]`,
	})
	code, stdout, stderr := withoutCluster(t, "validate --strict -o json -f "+folder+" -f "+folder+"/./flows.json")
	if code != done || strings.Count(stdout, "192.0.2.1:6343") != 1 {
		t.Errorf("exit status %d: %s%s", code, stdout, stderr)
	}
	if code, stderr := renderer(t, "--config", folder, "--out", folder+"/base.yaml"); code != command.ExitUsage {
		t.Errorf("the renderer over its input: exit status %d, %.200s", code, stderr)
	}
}

func TestRenderHonoursTheClusterConfigsDiagnostics(t *testing.T) {
	with := func(diagnostics string) string {
		return " --applied " + saved(t, installed) + " -f " + saved(t, "spec: {networkDiagnostics: {"+diagnostics+"}}")
	}
	expectOffline(t, "render"+with("mode: All"), done, "name: network-check-target")
	expectOffline(t, "render"+with("targetPlacement: {nodeSelector: {rack: seven}}"), done, "rack: seven")
	if code, stdout, _ := withoutCluster(t, "render"+with("mode: Disabled")); code != done || strings.Contains(stdout, "network-check-target") {
		t.Errorf("exit status %d, or diagnostics are rendered", code)
	}
	expectOffline(t, "validate"+with("mode: Stopped"), done, "warning: spec.networkDiagnostics.mode")
	expectOffline(t, "validate"+with("mode: Disabled, targetPlacement: {nodeSelector: {a: b}}"), done, "a placement is set")
}

func TestStrictFailsOnAnyWarning(t *testing.T) {
	base := saved(t, installed+"additionalNetworks: [{name: disks, type: SimpleMacvlan}]")
	for file, says := range map[string]string{
		inOVN(t, "ipsecConfig: {mode: external}"):                            "is not known",
		inOVN(t, "ipv4: {internalJoinSubnet: 127.0.0.0/16}"):                 "loopback",
		saved(t, "additionalNetworks: [{name: video, type: SimpleMacvlan}]"): `"default/disks", so that network is deleted`,
	} {
		line := "validate --host-mtu 1500 --applied " + base + " -f " + file
		expectOffline(t, line, done, says)
		expectOffline(t, line+" --strict", refused, "ok, 1 warning, which --strict does not allow")
	}
	expectOffline(t, "validate --strict --host-mtu 1500 -f "+saved(t, installed), done, "ok\n")
}

func TestReleaseRefusesWhatThatReleaseLacks(t *testing.T) {
	applied := " --host-mtu 1500 --applied " + saved(t, installed)
	for _, c := range []struct{ args, lacking, having, says string }{
		{inOVN(t, "ipsecConfig: {mode: External}") + applied, "4.14.30", "4.15", "it needs 4.15 or later (line 1)"},
		{saved(t, "clusterNetwork: [{cidr: 10.128.0.0/13, hostPrefix: 23}]") + applied, "4.12", "4.13", "cannot expand"},
		{saved(t, "spec: {networkDiagnostics: {mode: All}}") + applied, "4.15", "4.16", "it needs 4.16 or later (line 1)"},
		{saved(t, "baseDomain: a\nnetworking: {networkType: OpenShiftSDN}"), "4.17", "4.16", "networking.networkType: is OpenShiftSDN"},
	} {
		expectOffline(t, "validate -f "+c.args+" --release "+c.lacking, refused, c.says)
		expectOffline(t, "validate -f "+c.args+" --release "+c.having, done, "ok")
	}
	expectOffline(t, "validate -f "+sample+" --release 4.40", done, "is newer than")
	for _, release := range []string{"4", "4.10", "3.11", "latest", "4.16x"} {
		expectOffline(t, "validate -f "+sample+" --release "+release, command.ExitUsage, "--release")
	}
}

func TestValidateSaysWhenAMigrationMakesAChangeSafe(t *testing.T) {
	lower, forced := changeWith("", "mtu: 1300"), changeWith("options: {force: true}, ", "mtu: 1300")
	expectOffline(t, "validate --strict "+savedFolder(t, map[string]string{"n.yaml": installed, "c.yaml": forced}), refused, "forces an unsafe change")
	applied := " --applied " + saved(t, installed)
	for _, c := range []struct {
		args    string
		verdict config.Verdict
		reboots int
		says    string
	}{
		{inOVN(t, "mtu: 1300"), config.Unsafe, 2, "Safe by a migration"},
		{inOVN(t, "mtu: 8900") + " --host-mtu 9000", config.Unsafe, 2, "Safe by a migration"},
		{inOVN(t, "mtu: 8900") + " --host-mtu 1500", config.Unsafe, 0, "no migration was found"},
		{inOVN(t, "mtu: 8900"), config.Unsafe, 0, "the host MTU is unknown"},
		{inOVN(t, "mtu: 1300, genevePort: 7000"), config.Unsafe, 0, "genevePort"},
		{saved(t, "logLevel: Debug"), config.OK, 0, "ok"},
		{saved(t, lower), config.OK, 2, "Safe by a migration"},
		{saved(t, forced), config.Unsafe, 0, "unsafe, 1 error"},
		{saved(t, changeOf("defaultNetwork: {ovnKubernetesConfig: {mtu: 1300, genevePort: 7000}}")), config.Unsafe, 0, "genevePort"},
	} {
		line := "validate -f " + c.args + applied
		code, stdout, _ := withoutCluster(t, line+" -o json")
		var result offline.VerdictResult
		if err := json.Unmarshal([]byte(stdout), &result); err != nil {
			t.Fatal(err)
		}
		reboots := 0
		if result.Migration != nil {
			reboots = result.Migration.RebootsPerNode
		}
		if result.Verdict != c.verdict || reboots != c.reboots || (result.Migration != nil) != (c.reboots > 0) || (code == done) != (c.verdict == config.OK) {
			t.Errorf("%s: exit status %d, %.900s", c.args, code, stdout)
		}
		expectOffline(t, line, code, c.says)
	}
}

func TestValidateTakesFilesAsArguments(t *testing.T) {
	bad, good := saved(t, "spec: [unclosed"), saved(t, installed)
	expectOffline(t, "validate "+good, done, "ok")
	for _, args := range []string{good + " " + bad, bad + " -f " + good, "-f " + bad + " " + good} {
		expectOffline(t, "validate "+args, refused, bad+":")
	}
	expectOffline(t, "validate --strict", command.ExitUsage, "give a file")
}

func changeOf(edit string) string {
	return "apiVersion: cnoctl.io/v1alpha1\nkind: NetworkChange\nmetadata: {name: a}\nspec: {edit: {operatorConfig: {" + edit + "}}}\n"
}

func TestAFolderFromGitPassesStrictlyAndItsChangesAreChecked(t *testing.T) {
	files := map[string]string{
		"kustomization.yaml": "resources: [change.yaml, other.yaml]\npatches: [{path: a, target: {kind: Deployment}}]",
		"other.yaml":         "{apiVersion: v1, kind: Namespace, metadata: {name: a}}",
		"change.yaml":        changeOf("defaultNetwork: {ovnKubernetesConfig: {mtu: 1300}}"),
	}
	expectOffline(t, "validate --applied "+saved(t, installed)+" "+savedFolder(t, files), done, "Safe by a migration")

	files["earlier.yaml"] = changeOf("logLevel: Debug")
	files["kustomization.yaml"] = "resources: [change.yaml, other.yaml, earlier.yaml, network.yaml]"
	expectOffline(t, "render -f "+savedFolder(t, files), refused, "name it alone")

	files["network.yaml"] = installed
	folder := savedFolder(t, files)
	expectOffline(t, "validate --strict "+folder, done, `note: skipped kind "Namespace"`)
	expectOffline(t, "render -f "+folder, done, "a change of its own")
	for _, name := range []string{"plan", "apply --yes"} {
		expectOffline(t, name+" -f "+folder, refused, "name it alone")
	}
	for edit, says := range map[string]string{
		"logLevl: Debug": "did you mean logLevel", "defaultNetwork: {ovnKubernetesConfig: {genevePort: 70000}}": "is not a port",
	} {
		files["earlier.yaml"] = changeOf(edit)
		expectOffline(t, "validate "+savedFolder(t, files), refused, says)
	}
}

func TestAKustomizationThatWouldGiveAnotherNetworkIsNotPassedOver(t *testing.T) {
	for text, says := range map[string]string{
		"patches: [{path: mtu.yaml}]":                        "error: patches: may edit",
		"patchesJson6902: [{target: {kind: Network}}]":       "error: patchesJson6902: may edit",
		"patches: [{patch: a, target: {kind: 'Net.*'}}]":     "error: patches: may edit",
		"resources: [../base]":                               "warning: resources: brings in",
		"resources: ['https://example.com/repository/base']": "warning: resources: brings in",
	} {
		folder := savedFolder(t, map[string]string{"network.yaml": installed, "kustomization.yaml": text})
		expectOffline(t, "validate --strict "+folder, refused, says)
	}
}

func TestAChangeThatRaisesTheHostsIsJudgedByTheirNewMTU(t *testing.T) {
	jumbo := changeOf("defaultNetwork: {ovnKubernetesConfig: {mtu: 8900}}")
	line := "validate --host-mtu 1500 --applied " + saved(t, installed) + " "
	expectOffline(t, line+saved(t, jumbo), refused, "needs hosts of 9000")
	expectOffline(t, line+saved(t, changeWith("hosts: {mtu: 9000}, ", "mtu: 8900")), done, "Safe by a migration")
}

func TestTheSandboxReadsEveryFileBeforeItStarts(t *testing.T) {
	line := "sandbox --dir " + t.TempDir() + " --config "
	bad, good := saved(t, "logLevl: Debug"), saved(t, installed)
	expectOffline(t, line+bad+" --config "+good, refused, "(line 1 of "+bad+")")
	hosts := savedFolder(t, map[string]string{"install-config.yaml": "networking: {machineNetwork: [{cidr: 10.129.0.0/24}]}"})
	expectOffline(t, line+hosts, refused, `"10.129.0.0/24" overlaps`)
}

func TestThePolicyThatRollsAChangeInWavesIsJudgedByThatChange(t *testing.T) {
	line := "validate ../../docs/tasks/gitops/acm.yaml --applied " + saved(t, installed)
	expectOffline(t, line, done, "Safe by a migration")
	expectOffline(t, line, done, "only checks the status")
}

func TestANetworkObjectThatTheKustomizationLeavesOutIsRefused(t *testing.T) {
	const says, debug = "does not reach this network configuration", "logLevel: Debug"
	for name, c := range map[string]struct {
		files   map[string]string
		reached bool
	}{
		"beside":          {map[string]string{"kustomization.yaml": "resources: [n.yaml]", "old.yaml": debug}, false},
		"a change":        {map[string]string{"Kustomization": "resources: [n.yaml]", "old.yaml": changeOf(debug)}, false},
		"unlisted folder": {map[string]string{"kustomization.yaml": "resources: [n.yaml]", "a/kustomization.yaml": "resources: [b.yaml]", "a/b.yaml": debug}, false},
		"listed folder":   {map[string]string{"kustomization.yaml": "resources: [./n.yaml, a/]", "a/kustomization.yaml": "resources: [b.yaml, .]", "a/b.yaml": debug}, true},
		"not below it":    {map[string]string{"a/kustomization.yaml": "resources: []", "ab/b.yaml": debug}, true},
	} {
		t.Run(name, func(t *testing.T) {
			c.files["n.yaml"] = installed
			t.Chdir(savedFolder(t, c.files))
			if c.reached {
				expectOffline(t, "validate --strict .", done, "ok")
				return
			}
			for _, verb := range []string{"validate", "render"} {
				expectOffline(t, verb+" -f .", refused, says)
			}
		})
	}
	folder := savedFolder(t, map[string]string{"kustomization.yaml": "resources: [n.yaml]", "n.yaml": installed, "old.yaml": debug})
	expectOffline(t, "apply --yes -f "+folder, refused, says)
}

func TestAFileOfAnotherNameGetsANoteUnlessItIsNamed(t *testing.T) {
	folder := savedFolder(t, map[string]string{"n.yaml": installed, "m.yaml.j2": "logLevl: Debug"})
	expectOffline(t, "validate --strict "+folder, done, "note: skipped "+folder+"/m.yaml.j2, since it is not named")
	expectOffline(t, "validate "+folder+" "+folder+"/m.yaml.j2", refused, "did you mean logLevel")
}

func TestASkippedObjectThatMayHoldANetworkIsAWarning(t *testing.T) {
	const network = "apiVersion: operator.openshift.io/v1, kind: Network"
	for text, want := range map[string]int{
		"{kind: SyncSet, spec: {resources: [{" + network + ", spec: {}}]}}":        refused,
		"{kind: SyncSet, spec: {patches: [{" + network + ", patch: a}]}}":          refused,
		"{kind: ConfigMap, data: {a: '{" + network + ", spec: {}}'}}":              refused,
		"{kind: PolicyGenerator, policies: []}":                                    refused,
		"{kind: PolicyGenTemplate, spec: {}}":                                      refused,
		"{kind: ConfigMap, metadata: {ownerReferences: [{" + network + "}]}}":      done,
		"{kind: Box, a: {apiVersion: example.com/v1, kind: Network, spec: {}}}":    done,
		"{kind: ConfigMap, data: {a: '{kind: NetworkPolicy, spec: {}}', b: null}}": done,
	} {
		says := map[int]string{done: "note: skipped kind", refused: "warning: skipped kind"}[want]
		expectOffline(t, "validate --strict "+savedFolder(t, map[string]string{"n.yaml": installed, "w.yaml": text}), want, says)
	}
}

func TestValidateJudgesWhatAChangeAsksBesideItsEdit(t *testing.T) {
	for asked, says := range map[string]string{
		"schedule: {windows: [nonsense]}":                          "nonsense",
		"schedule: {windows: ['Sat 01:00-01:10'], nodeTime: 1h}":   "is too short",
		"schedule: {poolOrder: [a, a]}":                            "names pool a twice",
		"schedule: {holdAfter: [a]}":                               "is not in --pool-order",
		"schedule: {proceed: 'yes'}":                               "names no hold",
		"schedule: {proceed: step-0}":                              "names no hold",
		"schedule: {proceed: step-1/master.}":                      "names no hold",
		"hosts: {mtu: 9000, interfaces: [auto, bond0]}":            "both auto and a name for the same pools",
		"hosts: {mtu: 9000, interfaces: [a=eth0, b=auto, a=auto]}": `both auto and a name for pool "a"`,
		"hosts: {mtu: 9000, interfaces: ['bad pool=eth0']}":        `no pool can have the name "bad pool"`,
		"schedule: {proceed: step2}":                               "names no hold",
		"schedule: {proceed: back-step-1/master}":                  "",
		"hosts: {mtu: 9000, interfaces: [bond0, 'worker=eth 0']}":  `"eth 0" is no interface name`,
		"hosts: {mtu: 9000, interfaces: ['=eth0']}":                "is no interface name",
		"hosts: {mtu: 9000, interfaces: [br-ex]}":                  "takes its MTU from the device under it",
		"options: {skipProofs: [all]}":                             `has "all", and each must be one of`,
		"schedule: {poolOrder: [a], holdAfter: [a], windows: ['b=Sat  01:00-01:05', '']}, options: {skipProofs: [mtu]}": "",
	} {
		change := changeWith(asked+", ", "mtu: 1300")
		alone := "validate --applied " + saved(t, installed) + " " + saved(t, change)
		beside := "validate --strict " + savedFolder(t, map[string]string{"n.yaml": installed, "c.yaml": change})
		if says == "" {
			expectOffline(t, alone, done, "Safe by a migration")
			expectOffline(t, beside, done, "is safe by a migration")
			continue
		}
		for _, line := range []string{alone, beside} {
			expectOffline(t, line, refused, "invalid, 1 error")
			expectOffline(t, line, refused, says)
		}
	}
}

func TestAChangeBesideTheNetworksIsJudgedAgainstThem(t *testing.T) {
	jumbo := changeOf("defaultNetwork: {ovnKubernetesConfig: {mtu: 8900}}")
	beside := func(other, change string) string {
		return "validate --strict --host-mtu 1500 " + savedFolder(t, map[string]string{"n.yaml": other, "c.yaml": change})
	}
	expectOffline(t, beside(installed, jumbo), refused, "needs hosts of 9000")
	expectOffline(t, beside("logLevel: Debug", jumbo)+" --applied "+saved(t, installed), refused, "cannot be made from the present configuration")
	expectOffline(t, beside("logLevel: Debug", jumbo), refused, "validate it alone")
	expectOffline(t, beside(installed, changeWith("hosts: {mtu: 9000}, ", "mtu: 8900")), done, "is safe by a migration")
	named := changeWith("hosts: {mtu: 9000, interfaces: [auto, master=bond0.100]}, ", "mtu: 8900")
	expectOffline(t, beside(installed, named), done, "is safe by a migration")
	expectOffline(t, beside(installed, changeWith("abort: true, ", "mtu: 8900")), done, "ok")
}

func TestWhatKustomizePrintsPassesStrictly(t *testing.T) {
	stream := installed + "---\n{apiVersion: v1, kind: Namespace}\n---\n" + changeOf("defaultNetwork: {ovnKubernetesConfig: {mtu: 1300}}")
	var out strings.Builder
	env := command.Env{In: strings.NewReader(stream), Out: &out, Err: &out, Getenv: func(string) string { return "" }}
	code := Execute(t.Context(), env, []string{"validate", "--strict", "-f", "-"})
	if code != done || !strings.Contains(out.String(), `note: skipped kind "Namespace"`) {
		t.Errorf("exit status %d: %s", code, &out)
	}
}

func TestOurOwnRecipesAreValid(t *testing.T) {
	recipes, err := filepath.Glob("../../docs/tasks/gitops/*.yaml")
	if err != nil || len(recipes) == 0 {
		t.Fatalf("no recipes: %v", err)
	}
	for _, recipe := range recipes {
		text, err := os.ReadFile(recipe)
		if err != nil {
			t.Fatal(err)
		}
		folder := savedFolder(t, map[string]string{"network.yaml": installed, filepath.Base(recipe): string(text)})
		expectOffline(t, "validate --strict --host-mtu 1500 "+folder, done, filepath.Base(recipe))
	}
}
