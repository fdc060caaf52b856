package promises_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/cnoctl/cnoctl/"

var public = []string{"machine", "migrations", "phases", "render", "status"}

type listed struct {
	ImportPath, Name, Dir, Export string
	GoFiles, Deps                 []string
}

// listPackages returns the programs' packages, and all that they import, by import path.
func listPackages(t *testing.T) map[string]listed {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", "list", "-deps", "-export", "-json=ImportPath,Name,Dir,Export,GoFiles,Deps", module+"cmd/...")
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	all := map[string]listed{}
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var pkg listed
		if err := decoder.Decode(&pkg); err != nil {
			t.Fatal(err)
		}
		all[pkg.ImportPath] = pkg
		// Reading the sources also makes go test run this again when one changes.
		if strings.HasPrefix(pkg.ImportPath, module) {
			sourceOf(t, pkg)
		}
	}
	return all
}

func sourceOf(t *testing.T, pkg listed) (source []byte) {
	for _, name := range pkg.GoFiles {
		source = append(source, read(t, filepath.Join(pkg.Dir, name))...)
	}
	return source
}

func within(path, folder string) bool {
	return path == module+folder || strings.HasPrefix(path, module+folder+"/")
}

func TestImportsPointOneWay(t *testing.T) {
	// A package may depend, however indirectly, on later layers only.
	layers := [][]string{
		{"cmd"}, {"internal/cli"}, {"internal/operator", "internal/cli/control"}, {"internal/driver/native", "internal/driver/stock"},
		{"phases", "status"}, {"migrations", "render"}, {"machine", "internal/config"},
	}
	layerOf := func(path string) int {
		return slices.IndexFunc(layers, func(layer []string) bool {
			return slices.ContainsFunc(layer, func(folder string) bool { return within(path, folder) })
		})
	}
	for path, pkg := range listPackages(t) {
		for _, dep := range pkg.Deps {
			ours := strings.HasPrefix(dep, module)
			switch {
			case layerOf(dep) >= 0 && layerOf(dep) < layerOf(path):
				t.Errorf("%s depends on %s, which stands above it", path, dep)
			case within(path, "internal/sandbox") && ours && !within(dep, "internal/sandbox"):
				t.Errorf("%s depends on %s; the simulator must share nothing with the product", path, dep)
			case within(path, "machine") && (ours || strings.Contains(dep, "k8s.io")):
				t.Errorf("machine depends on %s; it knows nothing of networks or Kubernetes", dep)
			case (within(path, "migrations") || within(path, "render")) && dep == "sigs.k8s.io/controller-runtime/pkg/client":
				t.Errorf("%s depends on a Kubernetes client; it must be pure", path)
			}
		}
	}
}

func TestOnlyFivePackagesArePublicAndOnlyMainReadsTheEnvironment(t *testing.T) {
	readsEnvironment := regexp.MustCompile(`\bos\.(Getenv|LookupEnv|Environ)\b`)
	for path, pkg := range listPackages(t) {
		name, ours := strings.CutPrefix(path, module)
		if !ours || pkg.Name == "main" {
			continue
		}
		if !strings.Contains(path, "/internal/") && !slices.Contains(public, name) {
			t.Errorf("%s is public, and so promised for good", name)
		}
		if readsEnvironment.Match(sourceOf(t, pkg)) {
			t.Errorf("%s reads the environment", name)
		}
	}
}
