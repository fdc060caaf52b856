package command

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/cnoctl/cnoctl/internal/config/configfile"
)

// PathsHelp describes a flag that names a configuration.
const PathsHelp = `a configuration file, a folder of them, or "-" for standard input; may be repeated`

// Paths is a flag that takes one file or folder each time it is given.
type Paths []string

// String implements pflag.Value.
func (p *Paths) String() string { return strings.Join(*p, " ") }

// Type implements pflag.Value.
func (*Paths) Type() string { return "string" }

// Set implements pflag.Value.
func (p *Paths) Set(path string) error {
	// An unset variable in a script must not pass for no file, which to some commands means the cluster.
	if path == "" {
		return errors.New("the name is empty; give a file or a folder")
	}
	if !slices.Contains(*p, path) {
		*p = append(*p, path)
	}
	return nil
}

// IsFolder is false for a path that cannot be examined, since reading it as a file reports why.
func IsFolder(path string) bool {
	info, err := os.Stat(path)
	return path != "-" && err == nil && info.IsDir()
}

// Files lists the files to read, with no data yet. One that is reached twice is listed once.
func (p Paths) Files() (inputs []configfile.Input, err error) {
	var seen []os.FileInfo
	add := func(input configfile.Input) {
		if info, err := os.Stat(input.Name); err == nil && !input.Piped {
			if slices.ContainsFunc(seen, func(other os.FileInfo) bool { return os.SameFile(info, other) }) {
				return
			}
			seen = append(seen, info)
		}
		inputs = append(inputs, input)
	}
	var unread []string
	for _, path := range p {
		if !IsFolder(path) {
			add(configfile.Input{Name: path, Piped: path == "-"})
			continue
		}
		files, others, err := manifestsIn(path)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			add(configfile.Input{Name: file, InFolder: true})
		}
		unread = append(unread, others...)
	}
	// These come last, since one that is also named must be read.
	for _, file := range unread {
		add(configfile.Input{Name: file, InFolder: true, Unread: true})
	}
	return inputs, nil
}

// manifestsIn fails for whatever might hold a configuration and cannot be read.
func manifestsIn(folder string) (paths, others []string, err error) {
	entries, err := configfile.ListFolder(folder)
	if err != nil {
		return nil, nil, err
	}
	for _, entry := range entries {
		switch {
		case entry.Err == nil:
			paths = append(paths, entry.Path)
		case errors.Is(entry.Err, configfile.ErrOtherName):
			others = append(others, entry.Path)
		default:
			return nil, nil, fmt.Errorf("cannot read %s: %w", entry.Path, entry.Err)
		}
	}
	if len(paths) == 0 {
		return nil, nil, fmt.Errorf("the folder %s has no file named .yaml, .yml or .json", folder)
	}
	return paths, others, nil
}
