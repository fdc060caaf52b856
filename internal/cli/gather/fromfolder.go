package gather

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

// The most that is read of one file, and of all. Logs and other kinds are never opened, so they do not count.
const (
	maxFileMiB  = 32
	maxTotalMiB = 256
)

const (
	clusterScoped = "cluster-scoped-resources"
	namespaced    = "namespaces"
	resultFile    = "cnoctl/gather.json"
)

// OutlineOfFolder reads what gather, oc adm must-gather or oc adm inspect has saved.
func OutlineOfFolder(ctx context.Context, dir string) (*Outline, error) {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder; if it is an archive, unpack it first", dir)
	}
	// No link in somebody else's folder may lead out of it.
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close() //nolint:errcheck // it was only read
	inside, err := locate(root.FS())
	if err != nil {
		return nil, fmt.Errorf("%s %w", dir, err)
	}
	gathering, err := root.OpenRoot(inside)
	if err != nil {
		return nil, err
	}
	defer gathering.Close() //nolint:errcheck // likewise
	folder := &folderOrigin{files: gathering.FS(), dir: filepath.Join(dir, inside)}
	outline, err := readOutline(ctx, folder)
	if err != nil {
		return nil, err
	}
	gaps, err := folder.gaps()
	outline.Gaps = append(outline.Gaps, gaps...)
	return outline, err
}

type folderOrigin struct {
	files fs.FS
	dir   string
	// size counts the bytes read so far.
	size int64
}

// locate finds the saved cluster. oc adm must-gather makes a folder, and in it one for each image that it ran.
func locate(files fs.FS) (string, error) {
	for _, mark := range []string{path.Join(clusterScoped, configGroup), clusterScoped} {
		for _, depth := range []string{".", "*", "*/*"} {
			folders, _ := fs.Glob(files, path.Join(depth, mark)) // only a bad pattern is an error
			for i, found := range folders {
				folders[i] = path.Clean(strings.TrimSuffix(found, mark))
			}
			if len(folders) > 1 {
				return "", fmt.Errorf("holds more than one gathering; name one of: %s", strings.Join(folders, ", "))
			}
			if len(folders) == 1 {
				return folders[0], nil
			}
		}
	}
	return "", errors.New("is not from cnoctl gather or must-gather: it has no folder " + clusterScoped)
}

// stem is where a source is saved: as a list in STEM.yaml, as single objects in STEM/NAME.yaml, or both.
func (s source) stem() string {
	scope := clusterScoped
	if s.namespace != "" || s.kind == budgets().kind {
		scope = path.Join(namespaced, cmp.Or(s.namespace, "*"))
	}
	return path.Join(scope, cmp.Or(s.kind.Group, "core"), s.resource)
}

func (f *folderOrigin) path(name string) string { return filepath.Join(f.dir, name) }

func (f *folderOrigin) place(s source, name string) string {
	if name == "" {
		return f.path(s.stem())
	}
	return fmt.Sprintf("%s or %s.yaml", f.path(path.Join(s.stem(), name+".yaml")), f.path(s.stem()))
}

func (f *folderOrigin) find(ctx context.Context, s source) ([]found, error) {
	single := "*"
	if len(s.only) > 0 {
		single = s.only[0]
	}
	lists, err1 := fs.Glob(f.files, s.stem()+".yaml")
	singles, err2 := fs.Glob(f.files, path.Join(s.stem(), single+".yaml"))
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	byKey := map[string]found{}
	for _, name := range append(lists, singles...) {
		// An archive made on macOS has such a file of attributes beside each real one.
		if strings.HasPrefix(path.Base(name), "._") {
			continue
		}
		objects, err := f.objectsIn(name, s)
		if err := cmp.Or(ctx.Err(), err); err != nil {
			return nil, err
		}
		for _, object := range objects {
			if len(s.only) == 0 || slices.Contains(s.only, object.GetName()) {
				byKey[object.GetNamespace()+"/"+object.GetName()] = found{s.redacted(object), f.path(name)}
			}
		}
	}
	items := make([]found, 0, len(byKey))
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		items = append(items, byKey[key])
	}
	return items, nil
}

func (f *folderOrigin) objectsIn(name string, s source) ([]unstructured.Unstructured, error) {
	text, err := f.read(name)
	if err != nil {
		return nil, err
	}
	objects, err := decodeObjects(text, s.kind.Kind)
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", f.path(name), err)
	}
	return objects, nil
}

func (f *folderOrigin) read(name string) ([]byte, error) {
	info, err := fs.Stat(f.files, name)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", f.path(name), err)
	}
	f.size += info.Size()
	switch {
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", f.path(name))
	case info.Size() > maxFileMiB<<20:
		return nil, fmt.Errorf("%s is over the limit of %d MiB for one file", f.path(name), maxFileMiB)
	case f.size > maxTotalMiB<<20:
		return nil, fmt.Errorf("with %s, the files to read are over the limit of %d MiB", f.path(name), maxTotalMiB)
	}
	text, err := fs.ReadFile(f.files, name)
	if err == nil {
		text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", f.path(name), err)
	}
	return text, nil
}

var errNoKind = errors.New("it has no kind, so it is empty or was cut short")

// decodeObjects reads every document of a file.
func decodeObjects(text []byte, kind string) (all []unstructured.Unstructured, _ error) {
	documents, empty := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(text))), true
	for {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		var whole unstructured.Unstructured
		if err := cmp.Or(err, utilyaml.Unmarshal(document, &whole.Object)); err != nil {
			return nil, err
		}
		if len(whole.Object) == 0 {
			continue
		}
		objects, err := objectsOf(whole, kind)
		if err != nil {
			return nil, err
		}
		all, empty = append(all, objects...), false
	}
	if empty {
		return nil, errNoKind
	}
	return all, nil
}

// objectsOf takes one object or a list. Keys are saved in order, so a list that was cut short has no kind.
func objectsOf(whole unstructured.Unstructured, kind string) ([]unstructured.Unstructured, error) {
	objects := []unstructured.Unstructured{whole}
	switch whole.GetKind() {
	case "":
		return nil, errNoKind
	case kind + "List", "List":
		if whole.Object["items"] == nil {
			return nil, nil
		}
		if !whole.IsList() {
			return nil, errors.New("its items are not a list")
		}
		list, err := whole.ToList()
		if err != nil {
			return nil, err
		}
		objects = list.Items
	}
	for _, object := range objects {
		if other := cmp.Or(object.GetKind(), kind); other != kind {
			return nil, fmt.Errorf("it holds a %s, not a %s", other, kind)
		}
		if object.GetName() == "" {
			return nil, fmt.Errorf("it holds a %s with no name", kind)
		}
	}
	return objects, nil
}

// gaps says what was not saved. Only gather keeps a list of that.
func (f *folderOrigin) gaps() (gaps []string, _ error) {
	text, err := f.read(resultFile)
	if errors.Is(err, fs.ErrNotExist) {
		return []string{"the budgets of namespaces that were not gathered; by default, must-gather has only the platform's"}, nil
	}
	if err != nil {
		return nil, err
	}
	var result Result
	if err := json.Unmarshal(text, &result); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", f.path(resultFile), err)
	}
	for _, unread := range result.Unread {
		gaps = append(gaps, unread.What+", which gather could not read")
	}
	return gaps, nil
}
