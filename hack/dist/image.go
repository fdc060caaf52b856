package main

import (
	"bytes"
	"errors"
	"io"
	"os"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	oci "github.com/opencontainers/image-spec/specs-go/v1"
)

const (
	// imageName is the one in the manifests.
	imageName = "localhost/cluster-network-operator"
	// loadedNameAnnotation names the image in the store of an engine that loads the archive.
	loadedNameAnnotation = "io.containerd.image.name"
)

// imageRoot is the image's files on one platform.
type imageRoot struct {
	platform platform
	files    tree
}

// packImage returns an OCI layout as a tar file. Its one tag names an index of the platforms' images.
func packImage(version string, roots []imageRoot) (archive []byte, err error) {
	var index v1.ImageIndex = empty.Index
	for _, root := range roots {
		image, err := newImage(version, root)
		if err != nil {
			return nil, err
		}
		platform := &v1.Platform{OS: root.platform.os, Architecture: root.platform.arch}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: platform}})
	}
	dir, err := os.MkdirTemp("", "cnoctl-image-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	folder, err := layout.Write(dir, empty.Index)
	if err != nil {
		return nil, err
	}
	tag := strings.ReplaceAll(version, "+", "_")
	names := map[string]string{oci.AnnotationRefName: tag, loadedNameAnnotation: imageName + ":" + tag}
	if err := folder.AppendIndex(index, layout.WithAnnotations(names)); err != nil {
		return nil, err
	}
	files, err := readTree(dir, ".")
	if err != nil {
		return nil, err
	}
	// The library makes some of them executable.
	for name, f := range files {
		files[name] = plain(f.content)
	}
	var packed bytes.Buffer
	err = writeTar(&packed, files)
	return packed.Bytes(), err
}

func newImage(version string, root imageRoot) (v1.Image, error) {
	packed, err := packTarGz(root.files)
	if err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(packed)), nil }
	layer, err := tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer))
	if err != nil {
		return nil, err
	}
	created := v1.Time{Time: packedAt}
	blank := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	image, err := mutate.ConfigFile(blank, &v1.ConfigFile{
		OS: root.platform.os, Architecture: root.platform.arch, Created: created, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{
			// The kubelet can check runAsNonRoot only against a number.
			User:       "65534:65534",
			Entrypoint: []string{"/usr/bin/cluster-network-operator"},
			Cmd:        []string{"start"},
			Env:        []string{"PATH=/usr/bin"},
			WorkingDir: "/",
			Labels:     map[string]string{oci.AnnotationTitle: "cnoctl", oci.AnnotationVersion: version},
		},
	})
	if err != nil {
		return nil, err
	}
	return mutate.Append(image, mutate.Addendum{Layer: layer, History: v1.History{Created: created, CreatedBy: "make dist"}})
}
