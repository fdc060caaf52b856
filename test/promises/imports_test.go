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
	ImportPath, Name, Dir, Doc, Export string
	GoFiles, Imports, Deps             []string
}

// listPackages returns the programs' packages, and all that they import, by import path.
func listPackages(t *testing.T) map[string]listed {
	t.Helper()
	return goList(t, "-deps", module+"cmd/...")
}

// goList compiles nothing, unless -export is among the arguments.
func goList(t *testing.T, args ...string) map[string]listed {
	t.Helper()
	fields := "-json=ImportPath,Name,Dir,Doc,GoFiles,Imports,Deps"
	if slices.Contains(args, "-export") {
		fields += ",Export"
	}
	cmd := exec.CommandContext(t.Context(), "go", append([]string{"list", fields}, args...)...)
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
		// Reading the folder and its sources also makes go test run this again when they change.
		if strings.HasPrefix(pkg.ImportPath, module) {
			if _, err := os.ReadDir(pkg.Dir); err != nil {
				t.Fatal(err)
			}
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
