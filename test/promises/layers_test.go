package promises_test

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// layers ranks every package of the module, from the top down. A package imports only from the lines below its own.
// To place a new one, add it to a line that is below all that import it and above all that it imports.
// A name that ends in "/..." stands for a whole folder, whose packages may also import each other.
var layers = [][]string{
	// Programs, and the tests that run them.
	{"cmd/...", "hack/...", "docs/...", "test/..."},

	// The command line, and the operator.
	{"internal/cli"},
	{"internal/cli/ui", "internal/cli/offline", "internal/cli/rehearsal"},
	{"internal/operator"},
	{"internal/operator/changes"}, // it runs a NetworkChange as the command line would
	{"internal/cli/control", "internal/cli/command", "internal/cli/gather", "internal/cli/hook"},

	// The operator's other controllers.
	{"internal/operator/podcommands"},
	{
		"internal/operator/controllers/controllertest", "internal/operator/controllers/hostmtu",
		"internal/operator/controllers/ingresslabels", "internal/operator/controllers/proxyconfig",
		"internal/operator/controllers/signer",
	},
	{"internal/operator/controllers/pki", "internal/operator/controllers/trustbundle"},
	{"internal/operator/controllers"},

	// What carries out a workflow's steps, and the checks of a cluster.
	{"internal/driver/native", "internal/driver/stock", "internal/addons"},
	{"internal/driver", "internal/driver/operands"},
	{"internal/checks/plugincheck", "internal/checks/connectivity", "internal/checks/uplink"},
	{"internal/checks", "internal/checks/pluginprobe"},

	// The engine, and its view of the cluster.
	{"internal/workflow"},
	{"internal/checks/preflight"},
	{"internal/cluster", "internal/workflow/commit", "internal/workflow/gate"},
	{"internal/workflow/proofs", "internal/workflow/live"},
	{"internal/workflow/store", "internal/workflow/store/storetest", "internal/mco/machines"},
	{"phases", "status"},
	{"internal/mco", "internal/mco/mcotest"},

	// Surveys of the nodes, by pods.
	{"internal/checks/hostcheck", "internal/checks/ipseccheck", "internal/checks/mtucheck", "internal/checks/podagent"},
	{"internal/checks/nodetask/nodetasktest"},
	{"internal/checks/nodetask"},

	// Kubernetes clients, which know nothing of plans.
	{"internal/kube/apply", "internal/access"},
	{"internal/kube", "internal/kube/crdschema", "internal/kube/login", "internal/kube/workload"},

	// Pure code: releases, planning, rendering and configuration.
	{"internal/release", "internal/release/objectdiff", "internal/release/support", "internal/config/configfile"},
	{"migrations", "render", "internal/workflow/schedule"},
	{"render/internal/..."},
	{"internal/addons/api", "internal/config/networkchange", "internal/terminal/markdown", "internal/config/configtest"},
	{"internal/config", "internal/config/specdiff", "internal/config/typeschema"},
	{"machine", "internal/names", "internal/terminal", "internal/release/version", "internal/testutil/..."},

	// The simulator is last, so it can share nothing with the product that it judges.
	{"internal/sandbox/..."},
}

// covers reports whether a name in layers stands for a package.
func covers(name, path string) bool {
	if folder, whole := strings.CutSuffix(name, "/..."); whole {
		return within(path, folder)
	}
	return path == module+name
}

// rankOf returns a package's line in layers and its name there, or -1.
func rankOf(path string) (rank int, name string) {
	for rank, layer := range layers {
		for _, name := range layer {
			if covers(name, path) {
				return rank, name
			}
		}
	}
	return -1, ""
}

func TestImportsPointOneWay(t *testing.T) {
	unused := slices.Concat(layers...)
	for path, pkg := range goList(t, module+"...") {
		rank, name := rankOf(path)
		if rank < 0 {
			t.Errorf("%s has no rank; add it to layers in layers_test.go", path)
			continue
		}
		unused = slices.DeleteFunc(unused, func(other string) bool { return other == name })
		for _, imported := range pkg.Imports {
			importedRank, importedName := rankOf(imported)
			if importedRank >= 0 && importedRank <= rank && importedName != name {
				t.Errorf("%s imports %s, which is not below it in layers", path, imported)
			}
		}
	}
	for _, name := range unused {
		t.Errorf("layers ranks %s, which does not exist", name)
	}
}

func TestSomePackagesStayFreeOfOthers(t *testing.T) {
	const client = "sigs.k8s.io/controller-runtime"
	all := listPackages(t)
	for _, rule := range []struct {
		packages, avoid []string
		because         string
	}{
		{[]string{"machine"}, []string{module, "k8s.io", "sigs.k8s.io"}, "it knows nothing of networks or Kubernetes"},
		{[]string{"migrations", "render"}, []string{client}, "it is pure"},
		{
			[]string{"cmd/cluster-network-renderer"}, []string{module + "internal/sandbox", module + "internal/operator", client},
			"it needs no cluster",
		},
		{[]string{"cmd/cluster-network-operator"}, []string{module + "internal/sandbox"}, "it runs on real clusters"},
	} {
		for _, name := range rule.packages {
			pkg, found := all[module+name]
			if !found {
				t.Errorf("%s is part of no program", name)
			}
			for _, dep := range pkg.Deps {
				if slices.ContainsFunc(rule.avoid, func(prefix string) bool { return strings.HasPrefix(dep, prefix) }) {
					t.Errorf("%s links %s, but %s", name, dep, rule.because)
				}
			}
		}
	}
}

func TestEveryPackageSaysWhatItIsFor(t *testing.T) {
	for path, pkg := range goList(t, module+"...") {
		onlyTests := len(pkg.GoFiles) == 0
		if pkg.Doc == "" && !onlyTests {
			t.Errorf("%s has no package comment", path)
		}
	}
}

func TestInternalHasFewFolders(t *testing.T) {
	const most = 16
	entries, err := os.ReadDir("../../internal")
	if err != nil {
		t.Fatal(err)
	}
	folders := slices.DeleteFunc(entries, func(entry os.DirEntry) bool { return !entry.IsDir() })
	if len(folders) > most {
		t.Errorf("internal has %d folders, and may have %d; put the new package below the one whose job it shares", len(folders), most)
	}
}
