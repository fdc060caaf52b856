package configfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The limits on a folder, beside those on each file. Past one of them it is refused whole.
const (
	MaxFolderEntries = 2000
	MaxFolderSize    = 32 << 20
)

var (
	// ErrFolderTooLarge reports a folder past its limits.
	ErrFolderTooLarge = errors.New("the folder is too large")
	// ErrLinkToFolder is for an entry that could lead in a circle, or out of the folder.
	ErrLinkToFolder = errors.New("it is a link to a folder")
	// ErrOtherName is for an entry that is taken to be no manifest.
	ErrOtherName = errors.New("it is not named .yaml, .yml or .json")
)

// FolderEntry is a file of a folder. Err says why it cannot or should not be read.
type FolderEntry struct {
	Path string
	Err  error
}

// ListFolder lists the files in a folder and those below it, hidden ones aside, in the order of their names.
func ListFolder(root string) (files []FolderEntry, err error) {
	var entries, size int64
	err = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(root, name)
		entries++
		switch {
		case err != nil && name == ".":
			return fmt.Errorf("reading %s: %w", root, WithoutPath(err))
		case entries > MaxFolderEntries:
			return fmt.Errorf("%w: %s has more than the limit of %d files and folders", ErrFolderTooLarge, root, MaxFolderEntries)
		case err != nil:
			files = append(files, FolderEntry{path, WithoutPath(err)})
		case name != "." && strings.HasPrefix(entry.Name(), "."):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case !entry.IsDir():
			length, problem := sizeOfManifest(path)
			files, size = append(files, FolderEntry{path, problem}), size+min(length, MaxFileSize)
		}
		return nil
	})
	if err == nil && size > MaxFolderSize {
		err = fmt.Errorf("%w: %s has more than the limit of %d MiB of manifests", ErrFolderTooLarge, root, MaxFolderSize>>20)
	}
	return files, err
}

func sizeOfManifest(path string) (int64, error) {
	info, err := os.Stat(path)
	switch {
	case err == nil && info.IsDir():
		return 0, ErrLinkToFolder
	case !slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))) && !namedKustomization(path):
		return 0, ErrOtherName
	case err != nil:
		return 0, WithoutPath(err)
	case !info.Mode().IsRegular(): // opening a pipe would wait for ever
		return 0, errors.New("it is not a regular file")
	}
	return info.Size(), nil
}

// WithoutPath returns the cause of an error about a file, for a message that names the file itself.
func WithoutPath(err error) error {
	if inPath, ok := errors.AsType[*fs.PathError](err); ok {
		return inPath.Err
	}
	return err
}
