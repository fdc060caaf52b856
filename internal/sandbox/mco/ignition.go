package mco

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

const ignitionVersion = "3.5.0"

// ignition is the part of an Ignition config that the simulator merges.
type ignition struct {
	Ignition struct {
		Version string `json:"version"`
	} `json:"ignition"`
	Storage struct {
		Files []file `json:"files,omitempty"`
	} `json:"storage"`
	Systemd struct {
		Units []unit `json:"units,omitempty"`
	} `json:"systemd"`
}

type file struct {
	Path      string `json:"path"`
	Mode      int    `json:"mode,omitempty"`
	Overwrite bool   `json:"overwrite,omitempty"`
	Contents  struct {
		Source      string `json:"source,omitempty"`
		Compression string `json:"compression,omitempty"`
	} `json:"contents"`
}

type unit struct {
	Name     string   `json:"name"`
	Enabled  *bool    `json:"enabled,omitempty"`
	Mask     *bool    `json:"mask,omitempty"`
	Contents string   `json:"contents,omitempty"`
	Dropins  []dropin `json:"dropins,omitempty"`
}

type dropin struct {
	Name     string `json:"name"`
	Contents string `json:"contents,omitempty"`
}

func newFile(path string, mode int, body string) file {
	f := file{Path: path, Mode: mode, Overwrite: true}
	f.Contents.Source = "data:," + url.PathEscape(body)
	return f
}

func newUnit(name, contents string) unit {
	return unit{Name: name, Enabled: new(true), Contents: contents}
}

func parseIgnition(mc *mcfgv1.MachineConfig) (ignition, error) {
	var ign ignition
	if len(mc.Spec.Config.Raw) == 0 {
		return ign, nil
	}
	if err := json.Unmarshal(mc.Spec.Config.Raw, &ign); err != nil {
		return ign, fmt.Errorf("parsing Ignition config of %s failed: %w", mc.Name, err)
	}
	if v := ign.Ignition.Version; !slices.Contains([]string{"2.0.0", "2.1.0", "2.2.0", "3.0.0", "3.1.0", "3.2.0", "3.3.0", "3.4.0", ignitionVersion}, v) {
		return ign, fmt.Errorf("parsing Ignition config of %s failed: unknown version %q", mc.Name, v)
	}
	return ign, nil
}

func encodeIgnition(files []file, units []unit) (runtime.RawExtension, error) {
	var ign ignition
	ign.Ignition.Version, ign.Storage.Files, ign.Systemd.Units = ignitionVersion, files, units
	raw, err := json.Marshal(ign)
	return runtime.RawExtension{Raw: raw}, err
}

// body decodes the file's data URL.
func (f file) body() (string, error) {
	if f.Contents.Source == "" {
		return "", nil
	}
	header, data, ok := strings.Cut(f.Contents.Source, ",")
	if !ok || !strings.HasPrefix(header, "data:") {
		return "", errors.New("source is not a data URL")
	}
	data, err := url.PathUnescape(data)
	if err != nil {
		return "", err
	}
	raw := []byte(data)
	if strings.HasSuffix(header, ";base64") {
		if raw, err = base64.StdEncoding.DecodeString(data); err != nil {
			return "", err
		}
	}
	if f.Contents.Compression != "gzip" {
		return string(raw), nil
	}
	reader, err := gzip.NewReader(bytes.NewReader(raw))
	if err != nil {
		return "", err
	}
	raw, err = io.ReadAll(reader)
	return string(raw), err
}

// FileConfig returns a MachineConfig that puts one file on the hosts of a role.
func FileConfig(name, role, path, body string) (*mcfgv1.MachineConfig, error) {
	return roleConfig(name, role, []file{newFile(path, 0o644, body)}, nil)
}

func roleConfig(name, role string, files []file, units []unit) (*mcfgv1.MachineConfig, error) {
	config, err := encodeIgnition(files, units)
	return &mcfgv1.MachineConfig{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{mcfgv1.MachineConfigRoleLabelKey: role}},
		Spec:       mcfgv1.MachineConfigSpec{Config: config},
	}, err
}
