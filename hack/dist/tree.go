package main

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
)

// Anyone may read everything: OpenShift runs a pod under a user ID that the image cannot know.
const (
	plainMode      fs.FileMode = 0o644
	executableMode fs.FileMode = 0o755
	folderMode                 = fs.ModeDir | 0o755
)

// file has no owner and no time, so nothing of the building machine reaches an archive.
type file struct {
	// content is a link's target.
	content []byte
	mode    fs.FileMode
}

func plain(content []byte) file { return file{content, plainMode} }

func link(target string) file { return file{[]byte(target), fs.ModeSymlink | 0o777} }

// tree holds files by their paths, with slashes. The folders above them are implied.
type tree map[string]file

func (t tree) names() []string { return slices.Sorted(maps.Keys(t)) }

// add puts another tree's files below a folder.
func (t tree) add(folder string, other tree) {
	for name, f := range other {
		t[path.Join(folder, name)] = f
	}
}

// withFolders returns a copy that has an entry for each implied folder.
func (t tree) withFolders() tree {
	all := tree{}
	for name := range t {
		for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
			all[folder] = file{mode: folderMode}
		}
	}
	maps.Copy(all, t)
	return all
}

// readTree reads the named files and folders of dir. Of a file's mode it keeps only whether it is executable.
func readTree(dir string, names ...string) (tree, error) {
	files, source := tree{}, os.DirFS(dir)
	for _, name := range names {
		err := fs.WalkDir(source, name, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			info, err := fs.Stat(source, name)
			if err != nil {
				return err
			}
			mode := plainMode
			if info.Mode()&0o100 != 0 {
				mode = executableMode
			}
			content, err := fs.ReadFile(source, name)
			files[name] = file{content, mode}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// write stores a tree of regular files in dir.
func (t tree) write(dir string) error {
	for name, f := range t {
		to := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(to), folderMode); err != nil {
			return err
		}
		if err := os.WriteFile(to, f.content, f.mode); err != nil {
			return err
		}
	}
	return nil
}
