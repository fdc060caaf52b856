package plugincheck

import (
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/cnoctl/cnoctl/internal/config/configfile"
)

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

// Manifests collects the facts from any number of streams and folders.
// What is wrong with a file goes into the report, and the others still count.
type Manifests struct{ folder folder }

// NewManifests starts with none.
func NewManifests(options Options) Manifests { return Manifests{newFolder(options)} }

// AddStream adds manifests that all come in one stream.
func (m Manifests) AddStream(name string, r io.Reader) error { return m.folder.read(name, r) }

// AddFolder adds the manifests in a folder and those below it, hidden ones aside.
func (m Manifests) AddFolder(root string) error {
	entries, err := configfile.ListFolder(root)
	if err != nil {
		return err
	}
	f := m.folder
	for _, entry := range entries {
		err := entry.Err
		if err == nil {
			err = f.readFile(entry.Path)
		}
		switch {
		case errors.Is(err, configfile.ErrLinkToFolder):
			f.note(FileProblem{entry.Path, 0, false, "skipped, since " + err.Error() + "; check that folder by itself, or copy it here"})
		case errors.Is(err, configfile.ErrOtherName):
			f.note(FileProblem{entry.Path, 1, false, "skipped, since " + err.Error()})
		case err != nil:
			f.note(FileProblem{entry.Path, 0, true, "cannot be read: " + configfile.WithoutPath(err).Error()})
		}
	}
	return nil
}

// Facts returns what has been added.
func (m Manifests) Facts() *Facts {
	slices.SortStableFunc(m.folder.files, func(a, b FileProblem) int { return strings.Compare(a.File, b.File) })
	return m.folder.Facts
}

func (f folder) note(problem FileProblem) { f.files = append(f.files, problem) }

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
