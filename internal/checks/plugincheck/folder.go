package plugincheck

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cnoctl/cnoctl/internal/config/configfile"
)

// The limits on a folder, beside those on each file. Past one of them it is refused whole.
const (
	maxEntries    = 2000
	maxFolderSize = 32 << 20
)

// ErrTooLarge reports a folder past its limits.
var ErrTooLarge = errors.New("the folder is too large")

type folder struct {
	*Facts
	// seen gives the place of each object.
	seen map[string]string
}

func newFolder(options Options) folder {
	unknown := map[source]string{}
	for _, s := range []source{liveConfig, operands, nodes, pods, services} {
		unknown[s] = needsCluster
	}
	return folder{&Facts{options: options, unknown: unknown}, map[string]string{}}
}

// ReadStream reads the facts from manifests that all come in one stream.
func ReadStream(name string, r io.Reader, options Options) (*Facts, error) {
	f := newFolder(options)
	return f.Facts, f.read(name, r)
}

// ReadFolder reads the facts from the manifests in a folder and those below it, hidden ones aside.
// What is wrong with a file goes into the report, and the others still count.
func ReadFolder(root string, options Options) (*Facts, error) {
	f := newFolder(options)
	paths, err := f.list(root)
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		if err := f.readFile(path); err != nil {
			f.unreadable(path, err)
		}
	}
	slices.SortStableFunc(f.files, func(a, b FileProblem) int { return strings.Compare(a.File, b.File) })
	return f.Facts, nil
}

// list returns the files to read, and notes the others.
func (f folder) list(root string) (paths []string, err error) {
	var entries, size int64
	err = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(root, name)
		entries++
		switch {
		case err != nil && name == ".":
			return fmt.Errorf("reading %s: %w", root, withoutPath(err))
		case entries > maxEntries:
			return fmt.Errorf("%w: %s has more than the limit of %d files and folders", ErrTooLarge, root, maxEntries)
		case err != nil:
			f.unreadable(path, err)
		case name != "." && strings.HasPrefix(entry.Name(), "."):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case !entry.IsDir():
			if length, wanted := f.consider(path); wanted {
				paths, size = append(paths, path), size+min(length, configfile.MaxFileSize)
			}
		}
		return nil
	})
	if err == nil && size > maxFolderSize {
		err = fmt.Errorf("%w: %s has more than the limit of %d MiB of manifests", ErrTooLarge, root, maxFolderSize>>20)
	}
	return paths, err
}

func (f folder) consider(path string) (size int64, wanted bool) {
	info, err := os.Stat(path)
	if err == nil && info.IsDir() {
		f.note(FileProblem{path, 0, false, "skipped, since it is a link to a folder; check that folder by itself, or copy it here"})
		return 0, false
	}
	if !slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))) {
		f.note(FileProblem{path, 1, false, "skipped, since it is not named .yaml, .yml or .json"})
		return 0, false
	}
	// Opening a pipe would wait for ever.
	if err == nil && !info.Mode().IsRegular() {
		err = errors.New("it is not a regular file")
	}
	if err != nil {
		f.unreadable(path, err)
		return 0, false
	}
	return info.Size(), true
}

func withoutPath(err error) error {
	if inPath, ok := errors.AsType[*fs.PathError](err); ok {
		return inPath.Err
	}
	return err
}

func (f folder) note(problem FileProblem) { f.files = append(f.files, problem) }

func (f folder) unreadable(path string, err error) {
	f.note(FileProblem{path, 0, true, "cannot be read: " + withoutPath(err).Error()})
}

func (f folder) readFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // only read
	return f.read(path, file)
}

func (f folder) read(path string, r io.Reader) error {
	documents, flaw, err := configfile.ReadDocuments(r)
	switch {
	case err != nil:
		return err
	case flaw != nil:
		f.note(FileProblem{path, flaw.Line, true, flaw.Message})
	case len(documents) == 0:
		f.note(FileProblem{path, 1, false, "skipped, since it holds no object"})
	}
	for _, document := range documents {
		f.add(manifest{document, path})
	}
	return nil
}
