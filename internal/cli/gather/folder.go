package gather

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"sigs.k8s.io/yaml"
)

// ErrNotEmpty reports a folder that holds something already.
var ErrNotEmpty = errors.New("is not empty, and nothing is ever overwritten; name a new folder")

// Folder is where the files go. Only its owner may read them.
type Folder struct{ dir string }

// NewFolder accepts a folder that is empty or does not exist. It is made when the first file is written.
func NewFolder(dir string) (*Folder, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if len(entries) > 0 {
		return nil, fmt.Errorf("%s %w", dir, ErrNotEmpty)
	}
	return &Folder{dir: dir}, nil
}

// Report saves one of cnoctl's own results, redacted, as cnoctl/NAME.json.
func (f *Folder) Report(name string, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	var tree any
	if err := json.Unmarshal(text, &tree); err != nil {
		return err
	}
	text, err = json.MarshalIndent(redactValue("", tree), "", "  ")
	if err != nil {
		return err
	}
	return f.write("cnoctl/"+name+".json", append(text, '\n'))
}

// Stamp writes must-gather's file of when the gathering began and ended.
func (f *Folder) Stamp(began, ended time.Time) error {
	return f.write("timestamp", fmt.Appendf(nil, "%s\n%s\n", began.UTC(), ended.UTC()))
}

func (f *Folder) writeYAML(name string, value any) error {
	text, err := yaml.Marshal(value)
	if err != nil {
		return fmt.Errorf("encoding %s: %w", name, err)
	}
	return f.write(name, text)
}

func (f *Folder) write(name string, content []byte) error {
	if !filepath.IsLocal(name) {
		return fmt.Errorf("%q would lie outside %s", name, f.dir)
	}
	path := filepath.Join(f.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}
