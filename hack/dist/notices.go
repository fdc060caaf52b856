package main

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	licenceName = regexp.MustCompile(`(?i)^((un)?licen[cs]e|copying)([-._].*)?$`)
	noticeName  = regexp.MustCompile(`(?i)^(notice|patents|copyright)([-._].*)?$`)
)

const noticesHeading = "The folders here hold the licences and notices of these works of others.\n\n"

// notices returns a folder for each module, with the licences and notices at or above its shipped
// folders, and a list of them. Code that a module copied from elsewhere has its licence beside it.
func notices(works []work) (tree, error) {
	files, lines := tree{}, map[string]bool{}
	for _, w := range works {
		below, err := filepath.Rel(w.root, w.dir)
		if err != nil || !filepath.IsLocal(below) {
			return nil, fmt.Errorf("%s: %s is not within %q", w.module, w.dir, w.root)
		}
		for folder := filepath.ToSlash(below); ; folder = path.Dir(folder) {
			found, err := noticesIn(filepath.Join(w.root, folder))
			if err != nil {
				return nil, fmt.Errorf("%s: %w", w.module, err)
			}
			files.add(path.Join(w.module, folder), found)
			if folder != "." {
				continue
			}
			if !slices.ContainsFunc(found.names(), licenceName.MatchString) {
				return nil, fmt.Errorf("%s is %s, but has no licence file in %s", w.module, w.use, w.root)
			}
			break
		}
		lines[w.module+": "+w.use+"\n"] = true
	}
	files["README.txt"] = plain([]byte(noticesHeading + strings.Join(slices.Sorted(maps.Keys(lines)), "")))
	return files, nil
}

// noticesIn reads one folder's licences and notices. An empty file is neither.
func noticesIn(dir string) (tree, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	found := tree{}
	for _, entry := range entries {
		name := entry.Name()
		named := licenceName.MatchString(name) || noticeName.MatchString(name)
		if !named || entry.IsDir() || path.Ext(name) == ".go" {
			continue
		}
		content, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return nil, err
		}
		if len(bytes.TrimSpace(content)) > 0 {
			found[name] = plain(content)
		}
	}
	return found, nil
}
