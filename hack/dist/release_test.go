package main

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"github.com/google/go-containerregistry/pkg/v1/validate"
	certutil "k8s.io/client-go/util/cert"
)

const smallProgram = "./hack/dist/testdata/cnoctl"

var (
	small = release{root: "../..", version: "v1+a", ldflags: "-X main.stamp=stamped", linuxPrograms: smallProgram, otherPrograms: smallProgram}
	linux = platform{"linux", runtime.GOARCH}
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func run(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, output)
	}
	return string(output)
}

// untar has the machine's own tar unpack an archive into a new folder.
func untar(t *testing.T, archive string) string {
	t.Helper()
	dir := t.TempDir()
	run(t, dir, "tar", "-xpf", archive)
	return dir
}

func expectFiles(t *testing.T, dir string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if found, _ := fs.Glob(os.DirFS(dir), pattern); len(found) == 0 {
			t.Errorf("there is no %s", pattern)
		}
	}
}

// openImage validates an image archive, and returns its folder, its tag and its index.
func openImage(t *testing.T, archive string) (dir, tag string, index v1.ImageIndex) {
	t.Helper()
	dir = untar(t, archive)
	top, err := layout.ImageIndexFromPath(dir)
	must(t, err)
	must(t, validate.Index(top))
	tags, err := top.IndexManifest()
	must(t, err)
	equal(t, "the number of tags", len(tags.Manifests), 1)
	index, err = top.ImageIndex(tags.Manifests[0].Digest)
	must(t, err)
	return dir, tags.Manifests[0].Annotations["org.opencontainers.image.ref.name"], index
}

// unpackImage returns the files and the configuration of the nth platform.
func unpackImage(t *testing.T, archive string, nth int) (root string, config *v1.ConfigFile) {
	t.Helper()
	dir, _, index := openImage(t, archive)
	listed, err := index.IndexManifest()
	must(t, err)
	image, err := index.Image(listed.Manifests[nth].Digest)
	must(t, err)
	manifest, err := image.Manifest()
	must(t, err)
	equal(t, "the media types", []types.MediaType{listed.MediaType, manifest.MediaType, manifest.Config.MediaType, manifest.Layers[0].MediaType},
		[]types.MediaType{types.OCIImageIndex, types.OCIManifestSchema1, types.OCIConfigJSON, types.OCILayer})
	config, err = image.ConfigFile()
	must(t, err)
	equal(t, "the platform in the index", listed.Manifests[nth].Platform.String(), config.Platform().String())
	return untar(t, filepath.Join(dir, "blobs", "sha256", manifest.Layers[0].Digest.Hex)), config
}

func TestARelease(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "dist")
	must(t, writeRelease(t.Context(), small, []string{linux.String()}, dir))
	name, image := "cnoctl_v1+a_linux_"+linux.arch, filepath.Join(dir, "cnoctl_v1+a_image.tar")
	licences := []string{"licenses/README.txt", "licenses/go1.*/LICENSE", "licenses/github.com/metallb/frr-k8s@*/LICENSE"}
	expectRuns := func(t *testing.T, program string) {
		if runtime.GOOS == "linux" {
			equal(t, "the output", run(t, dir, program), "stamped\n")
		}
	}

	t.Run("has checksums", func(t *testing.T) {
		equal(t, "the check", strings.Count(run(t, dir, "sha256sum", "-c", "SHA256SUMS"), "\n"), 2)
	})
	t.Run("has all that an administrator needs", func(t *testing.T) {
		folder := filepath.Join(untar(t, filepath.Join(dir, name+".tar.gz")), name)
		expectFiles(t, folder, append(licences, "manifests/drive-stock/kustomization.yaml", "docs/operator/install.md", "crds/LICENSE", "crds/config/v1/*/*.yaml")...)
		expectRuns(t, filepath.Join(folder, "kubectl-cno"))
	})
	t.Run("has an image for any user", func(t *testing.T) {
		_, tag, _ := openImage(t, image)
		equal(t, "the tag", tag, "v1_a")
		root, config := unpackImage(t, image, 0)
		equal(t, "the user", config.Config.User, "65534:65534")
		expectFiles(t, root, append(licences, "licenses/golang.org/x/crypto/x509roots/fallback@*/LICENSE")...)
		expectRuns(t, filepath.Join(root, "usr/bin/cnoctl"))
		authorities, err := certutil.CertsFromFile(filepath.Join(root, "etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem"))
		if err != nil || len(authorities) < 50 {
			t.Errorf("%d public CAs: %v", len(authorities), err)
		}
		must(t, fs.WalkDir(os.DirFS(root), ".", func(name string, _ fs.DirEntry, err error) error {
			must(t, err)
			info, err := os.Stat(filepath.Join(root, name))
			must(t, err)
			want := "-rw-r--r--"
			switch {
			case name == ".":
				return nil
			case name == "tmp":
				want = "dtrwxrwxrwx"
			case info.IsDir():
				want = "drwxr-xr-x"
			case strings.HasPrefix(name, "usr/bin/"):
				want = "-rwxr-xr-x"
			}
			equal(t, name, info.Mode().String(), want)
			return nil
		}))
	})
	t.Run("is the same when built again", func(t *testing.T) {
		again, err := small.build(t.Context(), []platform{linux})
		must(t, err)
		first, err := os.ReadFile(filepath.Join(dir, "SHA256SUMS"))
		must(t, err)
		equal(t, "the checksums", string(again["SHA256SUMS"].content), string(first))
	})
	t.Run("outlasts a build that is refused", func(t *testing.T) {
		for _, c := range []struct{ version, platform, want string }{
			{"../v2", "linux/amd64", `"../v2"`}, {"v2", "linux", `"linux"`}, {"v2", "linux/abacus", "linux/abacus"},
		} {
			r := small
			r.version = c.version
			if err := writeRelease(t.Context(), r, []string{c.platform}, dir); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("%+v: %v", c, err)
			}
		}
		run(t, dir, "sha256sum", "-c", "SHA256SUMS")
	})
}

func TestEachPlatformOfTheImageHasItsOwnPrograms(t *testing.T) {
	var roots []imageRoot
	for _, arch := range []string{"amd64", "arm64"} {
		roots = append(roots, imageRoot{platform{"linux", arch}, tree{"built-for-" + arch: plain(nil)}})
	}
	packed, err := packImage("v1", roots)
	must(t, err)
	dir := t.TempDir()
	must(t, tree{"image.tar": plain(packed)}.write(dir))
	for i, want := range roots {
		root, config := unpackImage(t, filepath.Join(dir, "image.tar"), i)
		equal(t, "the platform", config.Platform().String(), want.platform.String())
		expectFiles(t, root, "built-for-"+config.Architecture)
	}
}

func TestArchivesKeepNothingOfTheMachine(t *testing.T) {
	read := func(mode fs.FileMode, at time.Time) tree {
		dir := t.TempDir()
		must(t, tree{"docs/page": {[]byte("text"), mode}}.write(dir))
		must(t, os.Chtimes(filepath.Join(dir, "docs/page"), at, at))
		files, err := readTree(dir, "docs")
		must(t, err)
		return files
	}
	mine, yours := read(0o600, time.Now()), read(0o444, time.Now().Add(-time.Hour))
	for _, pack := range []func(tree) ([]byte, error){packTarGz, packZip} {
		first, err := pack(mine)
		must(t, err)
		second, err := pack(yours)
		must(t, err)
		equal(t, "the archive", second, first)
	}
	packed, err := packZip(mine)
	must(t, err)
	archive, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
	must(t, err)
	text, err := fs.ReadFile(archive, "docs/page")
	must(t, err)
	equal(t, "the page", string(text), "text")
}
