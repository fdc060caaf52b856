package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/cnoctl/cnoctl/internal/sandbox"
)

// validVersion can be part of a file's name and of an image's tag.
var validVersion = regexp.MustCompile(`^\w[\w.+-]{0,127}$`)

// release says what to build.
type release struct {
	root, version, ldflags string
	// linuxPrograms and otherPrograms are patterns of packages.
	linuxPrograms, otherPrograms string
}

func (r release) programs(p platform) string {
	if p.os == "linux" {
		return r.linuxPrograms
	}
	return r.otherPrograms
}

// build returns an archive for each platform, one image for those of Linux, and their checksums.
func (r release) build(ctx context.Context, platforms []platform) (tree, error) {
	if !validVersion.MatchString(r.version) {
		return nil, fmt.Errorf("version %q cannot name a file and an image: use letters, digits and . _ + -", r.version)
	}
	files := tree{}
	var roots []imageRoot
	for _, p := range platforms {
		root, err := r.addArchive(ctx, files, p)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", p, err)
		}
		if root != nil {
			roots = append(roots, imageRoot{p, root})
		}
	}
	if len(roots) > 0 {
		image, err := packImage(r.version, roots)
		if err != nil {
			return nil, fmt.Errorf("packing the image: %w", err)
		}
		files["cnoctl_"+r.version+"_image.tar"] = plain(image)
	}
	var sums strings.Builder
	for _, name := range files.names() {
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(files[name].content), name)
	}
	files["SHA256SUMS"] = plain([]byte(sums.String()))
	return files, nil
}

// addArchive adds a platform's archive to files. For Linux it returns the image's files, with the same programs.
func (r release) addArchive(ctx context.Context, files tree, p platform) (root tree, err error) {
	works, err := r.works(ctx, p)
	if err != nil {
		return nil, err
	}
	// Before the slow part, since a missing licence ends the build.
	licenses, err := notices(works)
	if err != nil {
		return nil, err
	}
	programs, err := r.compile(ctx, p)
	if err != nil {
		return nil, err
	}
	folder, err := r.companions(ctx)
	if err != nil {
		return nil, err
	}
	folder.add(".", programs)
	folder.add(".", plugin(programs, p))
	folder.add("licenses", licenses)

	name, archive := fmt.Sprintf("cnoctl_%s_%s_%s", r.version, p.os, p.arch), tree{}
	archive.add(name, folder)
	pack, suffix := packTarGz, ".tar.gz"
	if p.os == "windows" {
		pack, suffix = packZip, ".zip"
	}
	packed, err := pack(archive)
	if err != nil {
		return nil, err
	}
	files[name+suffix] = plain(packed)
	if p.os != "linux" {
		return nil, nil
	}
	authorities, err := r.authoritiesWork(ctx, p)
	if err != nil {
		return nil, err
	}
	if licenses, err = notices(append(works, authorities)); err != nil {
		return nil, err
	}
	return imageFiles(programs, licenses), nil
}

func (r release) compile(ctx context.Context, p platform) (programs tree, err error) {
	dir, err := os.MkdirTemp("", "cnoctl-dist-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if _, err := p.runGo(ctx, r.root, "build", "-trimpath", "-buildvcs=false", "-ldflags", r.ldflags, "-o", dir+"/", r.programs(p)); err != nil {
		return nil, err
	}
	programs, err = readTree(dir, ".")
	for name, program := range programs {
		programs[name] = file{program.content, executableMode}
	}
	return programs, err
}

// companions are what an administrator needs beside the programs.
func (r release) companions(ctx context.Context) (tree, error) {
	files, err := readTree(r.root, "docs", "manifests", "README.md", "sample-config.yaml", "sample-addons.yaml")
	if err != nil {
		return nil, err
	}
	dir, err := sandbox.FindCRDs(ctx)
	if err != nil {
		return nil, err
	}
	names := []string{"LICENSE"}
	for _, name := range sandbox.CRDFiles() {
		names = append(names, filepath.ToSlash(name))
	}
	crds, err := readTree(dir, names...)
	files.add("crds", crds)
	return files, err
}

// plugin gives cnoctl the names under which kubectl and oc find a plugin and its completion.
func plugin(programs tree, p platform) tree {
	if p.os == "windows" {
		return tree{"kubectl-cno.exe": programs["cnoctl.exe"]}
	}
	return tree{"kubectl-cno": link("cnoctl"), "kubectl_complete-cno": link("cnoctl")}
}
