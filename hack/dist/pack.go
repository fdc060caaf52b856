package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"time"
)

// packedAt dates everything, so that two builds are equal. Zip cannot hold 1970, and tar warns of it.
var packedAt = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

func writeTar(to io.Writer, files tree) error {
	w := tar.NewWriter(to)
	files = files.withFolders()
	for _, name := range files.names() {
		f := files[name]
		header := &tar.Header{Name: name, Mode: int64(f.mode.Perm()), ModTime: packedAt}
		if f.mode&fs.ModeSticky != 0 {
			header.Mode |= 0o1000
		}
		switch f.mode.Type() {
		case fs.ModeDir:
			header.Typeflag, header.Name = tar.TypeDir, name+"/"
		case fs.ModeSymlink:
			header.Typeflag, header.Linkname = tar.TypeSymlink, string(f.content)
		default:
			header.Typeflag, header.Size = tar.TypeReg, int64(len(f.content))
		}
		if err := w.WriteHeader(header); err != nil {
			return err
		}
		if _, err := w.Write(f.content[:header.Size]); err != nil {
			return err
		}
	}
	return w.Close()
}

func packTarGz(files tree) ([]byte, error) {
	var archive bytes.Buffer
	compressed := gzip.NewWriter(&archive)
	err := errors.Join(writeTar(compressed, files), compressed.Close())
	return archive.Bytes(), err
}

func packZip(files tree) ([]byte, error) {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for _, name := range files.names() {
		header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: packedAt}
		header.SetMode(files[name].mode)
		entry, err := w.CreateHeader(header)
		if err != nil {
			return nil, err
		}
		if _, err := entry.Write(files[name].content); err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return archive.Bytes(), err
}
