// Command dist builds the release archives and their checksums. Run it with make dist.
package main

import (
	"context"
	"crypto/sha256"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/cnoctl/cnoctl/internal/sandbox"
)

const out = "dist"

func main() {
	version, ldflags := flag.String("version", "", "names the archives"), flag.String("ldflags", "", "for go build")
	flag.Parse()
	platforms := flag.Args()
	if len(platforms) == 0 {
		platforms = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64", "windows/arm64"}
	}
	if err := release(*version, *ldflags, platforms); err != nil {
		log.Fatal(err)
	}
}

func release(version, ldflags string, platforms []string) error {
	if err := os.RemoveAll(out); err != nil {
		return err
	}
	var sums strings.Builder
	for _, platform := range platforms {
		goos, goarch, _ := strings.Cut(platform, "/")
		name := fmt.Sprintf("cnoctl_%s_%s_%s", version, goos, goarch)
		stage := filepath.Join(out, "stage")
		if err := build(filepath.Join(stage, name), ldflags, goos, goarch); err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		pack, suffix := packTarGz, ".tar.gz"
		if goos == "windows" {
			pack, suffix = packZip, ".zip"
		}
		archive, err := pack(os.DirFS(stage))
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(out, name+suffix), archive, 0o644); err != nil {
			return err
		}
		if err := os.RemoveAll(stage); err != nil {
			return err
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(archive), name+suffix)
		fmt.Println(filepath.Join(out, name+suffix))
	}
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), []byte(sums.String()), 0o644)
}

// build fills the folder that an archive unpacks to.
func build(dir, ldflags, goos, goarch string) error {
	programs := "./cmd/cnoctl"
	if goos == "linux" {
		programs = "./cmd/..."
	}
	cmd := exec.Command("go", "build", "-trimpath", "-ldflags", ldflags, "-o", dir+"/", programs)
	cmd.Env, cmd.Stderr = append(cmd.Environ(), "GOOS="+goos, "GOARCH="+goarch, "CGO_ENABLED=0"), os.Stderr
	if err := cmd.Run(); err != nil {
		return err
	}
	if err := addPlugin(dir, goos); err != nil {
		return err
	}
	for _, folder := range []string{"docs", "manifests"} {
		if err := os.CopyFS(filepath.Join(dir, folder), os.DirFS(folder)); err != nil {
			return err
		}
	}
	if err := copyFiles(dir, ".", "README.md", "sample-config.yaml", "sample-addons.yaml"); err != nil {
		return err
	}
	crds, err := sandbox.FindCRDs(context.Background())
	if err != nil {
		return err
	}
	return copyFiles(filepath.Join(dir, "crds"), crds, append(sandbox.CRDFiles(), "LICENSE")...)
}

// addPlugin gives cnoctl the names under which kubectl and oc find a plugin and its completion.
func addPlugin(dir, goos string) error {
	if goos == "windows" {
		return os.Link(filepath.Join(dir, "cnoctl.exe"), filepath.Join(dir, "kubectl-cno.exe"))
	}
	for _, name := range []string{"kubectl-cno", "kubectl_complete-cno"} {
		if err := os.Symlink("cnoctl", filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}

func copyFiles(to, from string, names ...string) error {
	for _, name := range names {
		content, err := os.ReadFile(filepath.Join(from, name))
		if err != nil {
			return err
		}
		if err := os.MkdirAll(filepath.Dir(filepath.Join(to, name)), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(to, name), content, 0o644); err != nil {
			return err
		}
	}
	return nil
}
